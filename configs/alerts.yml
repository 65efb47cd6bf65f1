# Prometheus alert rules for margin. They assume a scrape job named "margin".
# The thresholds are starting points. docs/monitoring.md describes the metrics.
groups:
  - name: margin
    rules:
      - alert: MarginDown
        expr: up{job="margin"} == 0
        for: 2m
        labels:
          severity: critical
        annotations:
          summary: "margin on {{ $labels.instance }} does not answer scrapes."

      - alert: MarginNotReady
        expr: margin_ready == 0
        for: 5m
        labels:
          severity: critical
        annotations:
          summary: "margin on {{ $labels.instance }} is not fully at work; `margin status` says why."

      - alert: MarginLosingPoints
        expr: increase(margin_messages_dropped_total[10m]) > 0 or increase(margin_intake_gaps_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "margin on {{ $labels.instance }} missed published points; its log says where. Send them as requests, or have the source stream keep more."

      - alert: MarginDroppingWaitingPoints
        expr: increase(margin_waiting_points_dropped_total[10m]) > 0
        labels:
          severity: critical
        annotations:
          summary: "margin on {{ $labels.instance }} drops points before their labels can come; its log names the model. Raise remember.count."

      - alert: MarginFallingBehind
        expr: min_over_time(margin_backlog_messages[10m]) > 10000
        labels:
          severity: warning
        annotations:
          summary: "margin on {{ $labels.instance }} has had over 10,000 messages waiting for 10 minutes."

      - alert: MarginRejectingMessages
        expr: rate(margin_messages_rejected_total[5m]) > 0.1
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "margin on {{ $labels.instance }} keeps rejecting messages; its page gives the reasons."

      - alert: MarginSlowCommits
        expr: histogram_quantile(0.99, rate(margin_commit_duration_seconds_bucket[5m])) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Commits on {{ $labels.instance }} take over half a second; check the disk."

      - alert: MarginSlowAnswers
        expr: histogram_quantile(0.99, rate(margin_classify_duration_seconds_bucket[5m])) > 0.05
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Classify requests on {{ $labels.instance }} take over 50 ms."

      - alert: MarginAccuracyFell
        expr: >-
          avg_over_time(margin_model_recent_accuracy_ratio[10m])
            < avg_over_time(margin_model_recent_accuracy_ratio[1d]) - 0.1
          and margin_model_points_seen_total > 1000
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "Model {{ $labels.model }} is over 10 percentage points less accurate than in the past day."

      - alert: MarginNoBetterThanGuessing
        expr: >-
          avg_over_time(margin_model_recent_accuracy_ratio[1h]) < margin_model_baseline_accuracy_ratio
          and margin_model_points_seen_total > 1000
        for: 1h
        labels:
          severity: info
        annotations:
          summary: "Model {{ $labels.model }} does worse than answering without looking at the features."

      - alert: MarginModelStarved
        expr: >-
          increase(margin_model_points_seen_total[1h]) == 0
          and increase(margin_model_points_seen_total[1h] offset 1h) > 100
          and increase(margin_model_points_seen_total[1h] offset 2h) > 100
        labels:
          severity: info
        annotations:
          summary: "Model {{ $labels.model }} had a steady stream of points, and has had none for an hour."
