apiVersion: v2
name: kubedouble
description: A cluster's faults as Prometheus metrics and alerts, and a safe image pruner for its nodes
type: application
version: 0.1.0
appVersion: 0.1.0
kubeVersion: '>=1.20.0-0'
