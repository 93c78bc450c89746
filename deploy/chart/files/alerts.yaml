# Alerts on the metrics of `kubedouble watch`. Prometheus loads this file as it is, and the chart wraps it in a
# PrometheusRule. Each runbook_url is a path in the project: put the address where you serve its docs in place of "docs".
groups:
  - name: kubedouble.findings
    rules:
      # max_over_time bridges a restart of watch, and a crash loop's moments of health.
      - alert: KubedoubleCriticalFinding
        expr: |
          max by (cluster, job, namespace, id, rule, subject_kind, subject_namespace, subject_name) (
            max_over_time(kubedouble_finding{severity="critical"}[2m])
          )
        for: 10m
        labels:
          severity: critical
        annotations:
          summary: Something in the cluster is down or stuck.
          description: >-
            {{ $labels.rule }}:
            {{ if eq $labels.id "overflow" }}{{ $value }} more findings{{ else }}{{ $labels.subject_kind }}
            {{ with $labels.subject_namespace }}{{ . }}/{{ end }}{{ $labels.subject_name }}{{ end }}.
            For the cause and its fixes, run: kubedouble diagnose --rule {{ $labels.rule }}
          runbook_url: docs/rules/{{ $labels.rule }}.md

      # It counts critical findings too, or one that swings between the two severities would never fire.
      - alert: KubedoubleWarningFinding
        expr: |
          max by (cluster, job, namespace, id, rule, subject_kind, subject_namespace, subject_name) (
            max_over_time(kubedouble_finding{severity=~"warning|critical"}[2m])
          )
          unless on (cluster, job, namespace, id, rule)
            ALERTS{alertname="KubedoubleCriticalFinding", alertstate="firing"}
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: Something in the cluster is degraded, or will bite.
          description: >-
            {{ $labels.rule }}:
            {{ if eq $labels.id "overflow" }}{{ $value }} more findings{{ else }}{{ $labels.subject_kind }}
            {{ with $labels.subject_namespace }}{{ . }}/{{ end }}{{ $labels.subject_name }}{{ end }}.
            For the cause and its fixes, run: kubedouble diagnose --rule {{ $labels.rule }}
          runbook_url: docs/rules/{{ $labels.rule }}.md

      # A full list alone is normal. This fires before any workload is skewed, and waits for a pruner's next pass.
      - alert: KubedoubleImageListsCrowded
        expr: max by (cluster, job, namespace) (max_over_time(kubedouble_image_lists_crowded[2m])) > 0
        for: 1h
        labels:
          severity: warning
        annotations:
          summary: Unused images crowd the image lists of nodes.
          description: >-
            Nodes with a crowded list: {{ $value }}. Images in use can drop off those lists, and the scheduler then
            passes the nodes over. The metric kubedouble_image_list_crowd_entries names the nodes and repositories.
          runbook_url: docs/rules/image-list-truncated.md

  - name: kubedouble.watch
    rules:
      # The least of the pods, since during an update the new one has no findings yet.
      - alert: KubedoubleWatchStale
        expr: min by (cluster, job, namespace) (kubedouble_watch_stale) == 1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: The findings of kubedouble watch are missing or out of date.
          description: New faults raise no alert, and mended ones do not clear. Its log says why.
          runbook_url: docs/watch.md#stale-data

      - alert: KubedoubleWatchAbsent
        expr: absent(kubedouble_watch_stale)
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: Prometheus has no metrics from kubedouble watch.
          description: It is down or is not scraped, so no finding raises an alert.
          runbook_url: docs/watch.md#when-watch-is-absent

      # A kind that the cluster does not serve has no objects to miss.
      - alert: KubedoubleWatchIncomplete
        expr: |
          count by (cluster, job, namespace) (
            kubedouble_not_checked{reason=~"forbidden|failing|malformed"} or kubedouble_rule_failed
          )
        for: 30m
        labels:
          severity: warning
        annotations:
          summary: kubedouble watch cannot check all of the cluster.
          description: The metrics kubedouble_not_checked and kubedouble_rule_failed say what is left out, and why.
          runbook_url: docs/watch.md#what-is-not-checked
