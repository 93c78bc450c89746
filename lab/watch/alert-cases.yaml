# For `promtool test rules`. A value is a minute, and each case gives the alerts that fire at a time.
rule_files: [../../deploy/chart/files/alerts.yaml]
evaluation_interval: 1m
tests:
  - name: a passing fault raises nothing
    interval: 1m
    input_series:
      - series: kubedouble_finding{id="a", rule="pod-unschedulable", severity="critical"}
        values: 1x6 stale
    promql_expr_test:
      - { eval_time: 40m, expr: 'count_over_time(ALERTS{alertstate="firing", id="a"}[1h])', exp_samples: [] }

  - name: a lasting one fires once, goes on through a restart of watch, and clears
    interval: 1m
    input_series:
      - series: kubedouble_finding{instance="old", id="a", rule="drain-blocked", severity="critical", subject_kind="Node", subject_name="n1"}
        values: 1x5 stale
      - series: kubedouble_finding{instance="new", id="a", rule="drain-blocked", severity="critical", subject_kind="Node", subject_name="n1"}
        values: _x7 1x40 stale
    alert_rule_test:
      - { eval_time: 9m, alertname: KubedoubleCriticalFinding }
      - eval_time: 10m
        alertname: KubedoubleCriticalFinding
        exp_alerts:
          - exp_labels: { severity: critical, id: a, rule: drain-blocked, subject_kind: Node, subject_name: n1 }
            exp_annotations:
              summary: Something in the cluster is down or stuck.
              description: 'drain-blocked: Node n1. For the cause and its fixes, run: kubedouble diagnose --rule drain-blocked'
              runbook_url: docs/rules/drain-blocked.md
      - { eval_time: 45m, alertname: KubedoubleWarningFinding }
      - { eval_time: 51m, alertname: KubedoubleCriticalFinding }

  - name: one that swings between severities fires as a warning, and an info never does
    interval: 1m
    input_series:
      - series: kubedouble_finding{id="a", rule="container-crash-loop", severity="critical", subject_kind="Deployment", subject_namespace="shop", subject_name="web"}
        values: 1x4 _x5 1x4 _x5 1x4 _x5 1x4
      - series: kubedouble_finding{id="a", rule="container-crash-loop", severity="warning", subject_kind="Deployment", subject_namespace="shop", subject_name="web"}
        values: _x5 1x4 _x5 1x4 _x5 1x4
      - series: kubedouble_finding{id="b", rule="daemonset-rollout-slow", severity="info"}
        values: 1x40
    alert_rule_test:
      - { eval_time: 29m, alertname: KubedoubleWarningFinding }
      - { eval_time: 31m, alertname: KubedoubleCriticalFinding }
      - eval_time: 31m
        alertname: KubedoubleWarningFinding
        exp_alerts:
          - exp_labels: { severity: warning, id: a, rule: container-crash-loop, subject_kind: Deployment, subject_namespace: shop, subject_name: web }
            exp_annotations:
              summary: Something in the cluster is degraded, or will bite.
              description: 'container-crash-loop: Deployment shop/web. For the cause and its fixes, run: kubedouble diagnose --rule container-crash-loop'
              runbook_url: docs/rules/container-crash-loop.md

  - name: findings without a series of their own fire too
    interval: 1m
    input_series:
      - series: kubedouble_finding{id="overflow", rule="image-pull-failing", severity="critical"}
        values: 7x20
    alert_rule_test:
      - eval_time: 10m
        alertname: KubedoubleCriticalFinding
        exp_alerts:
          - exp_labels: { severity: critical, id: overflow, rule: image-pull-failing }
            exp_annotations:
              summary: Something in the cluster is down or stuck.
              description: 'image-pull-failing: 7 more findings. For the cause and its fixes, run: kubedouble diagnose --rule image-pull-failing'
              runbook_url: docs/rules/image-pull-failing.md

  - name: crowded image lists fire after an hour, and full ones do not
    interval: 1m
    input_series:
      - { series: kubedouble_image_lists_full, values: 24x100 }
      - { series: kubedouble_image_lists_crowded, values: 0x9 6x70 0x20 }
    alert_rule_test:
      - { eval_time: 69m, alertname: KubedoubleImageListsCrowded }
      - { eval_time: 85m, alertname: KubedoubleImageListsCrowded }
    promql_expr_test:
      - eval_time: 70m
        expr: count(ALERTS{alertname="KubedoubleImageListsCrowded", alertstate="firing"})
        exp_samples: [{ value: 1 }]

  - name: stale data fires unless another pod is current, and then absence does
    interval: 1m
    input_series:
      - { series: 'kubedouble_watch_stale{instance="old"}', values: 0x19 stale }
      - { series: 'kubedouble_watch_stale{instance="new"}', values: 1x35 stale }
    alert_rule_test:
      - { eval_time: 29m, alertname: KubedoubleWatchStale }
      - { eval_time: 45m, alertname: KubedoubleWatchAbsent }
    promql_expr_test:
      - eval_time: 30m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="KubedoubleWatchStale"}', value: 1 }]
      - eval_time: 46m
        expr: count by (alertname) (ALERTS{alertstate="firing"})
        exp_samples: [{ labels: '{alertname="KubedoubleWatchAbsent"}', value: 1 }]

  - name: a forbidden kind or a failed rule fires, and a kind that is not served does not
    interval: 1m
    input_series:
      - { series: 'kubedouble_not_checked{job="a", resource="x", reason="not-served"}', values: 1x40 }
      - { series: 'kubedouble_not_checked{job="b", resource="x", reason="forbidden"}', values: 1x40 }
      - { series: 'kubedouble_rule_failed{job="c", rule="y"}', values: 1x40 }
    promql_expr_test:
      - eval_time: 30m
        expr: count by (job) (ALERTS{alertname="KubedoubleWatchIncomplete", alertstate="firing"})
        exp_samples: [{ labels: '{job="b"}', value: 1 }, { labels: '{job="c"}', value: 1 }]
