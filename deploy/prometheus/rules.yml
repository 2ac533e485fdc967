# The thresholds stand first. Each alert has an entry in docs/operations.md.
# Scrape the workers as the job rumorwatch-worker, and notify as rumorwatch-notify.
groups:
  - name: rumorwatch
    rules:
      # A surge is at least this many alerts in 10 minutes, and this many times the usual number.
      - { record: "rumorwatch:limit:surge_alerts", expr: vector(20) }
      - { record: "rumorwatch:limit:surge_factor", expr: vector(3) }
      - { record: "rumorwatch:limit:lag_records", expr: vector(10000) }
      - { record: "rumorwatch:limit:stall_seconds", expr: vector(60) }
      - { record: "rumorwatch:limit:latency_seconds", expr: vector(10) }
      - { record: "rumorwatch:limit:stories_behind_seconds", expr: vector(300) }
      - { record: "rumorwatch:limit:accuracy", expr: vector(0.6) }
      # Fewer verdicts than this in a week say too little about accuracy or false alarms.
      - { record: "rumorwatch:limit:verdicts", expr: vector(50) }

      # The gauges count all verdicts ever, so a good past would hide a bad week.
      - record: rumorwatch:graded:week
        expr: >
          sum by (retweets) (rumorwatch_graded_checks)
          - (sum by (retweets) (rumorwatch_graded_checks offset 7d) or 0 * sum by (retweets) (rumorwatch_graded_checks))
      - record: rumorwatch:correct:week
        expr: >
          sum by (retweets) (rumorwatch_correct_checks)
          - (sum by (retweets) (rumorwatch_correct_checks offset 7d) or 0 * sum by (retweets) (rumorwatch_correct_checks))
      - record: rumorwatch:harmless:week
        expr: >
          sum(rumorwatch_sampled_cascades{class="harmless"})
          - (sum(rumorwatch_sampled_cascades{class="harmless"} offset 7d) or vector(0))
      - record: rumorwatch:false_alarms:week
        expr: >
          sum(rumorwatch_sampled_alerts{class="harmless"})
          - (sum(rumorwatch_sampled_alerts{class="harmless"} offset 7d) or vector(0))

      - alert: RumorwatchAlertSurge
        expr: >
          sum(increase(rumorwatch_alerts_total[10m])) >= scalar(rumorwatch:limit:surge_alerts)
          unless sum(rate(rumorwatch_alerts_total[10m]))
            < scalar(rumorwatch:limit:surge_factor) * sum(rate(rumorwatch_alerts_total[6h] offset 10m))
        for: 2m
        labels: { severity: critical }
        annotations:
          summary: Far more cascades than usual look like rumors.
          description: '{{ $value | printf "%.0f" }} alerts in 10 minutes.'
          runbook: docs/operations.md#rumorwatchalertsurge

      - alert: RumorwatchLagGrowing
        expr: >
          sum(rumorwatch_lag_records) > scalar(rumorwatch:limit:lag_records)
          and deriv(sum(rumorwatch_lag_records)[10m:30s]) > 0
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The workers are falling behind.
          description: '{{ $value | printf "%.0f" }} records are waiting, and the number is rising.'
          runbook: docs/operations.md#rumorwatchlaggrowing

      - alert: RumorwatchWorkerStalled
        expr: >
          timestamp(rumorwatch_last_progress_timestamp_seconds) - rumorwatch_last_progress_timestamp_seconds
          > scalar(rumorwatch:limit:stall_seconds)
        for: 1m
        labels: { severity: critical }
        annotations:
          summary: A worker is running but gets nothing done.
          description: '{{ $labels.instance }} has made no progress for {{ $value | humanizeDuration }}.'
          runbook: docs/operations.md#rumorwatchworkerstalled

      - alert: RumorwatchWorkerDown
        expr: up{job="rumorwatch-worker"} == 0
        for: 5m
        labels: { severity: warning }
        annotations:
          summary: A worker does not answer.
          description: '{{ $labels.instance }} cannot be scraped.'
          runbook: docs/operations.md#rumorwatchworkerdown

      - alert: RumorwatchNoWorker
        expr: (sum(rumorwatch_partitions) or vector(0)) == 0
        for: 3m
        labels: { severity: critical }
        annotations:
          summary: Nothing is being scored.
          description: No worker is reading any partition.
          runbook: docs/operations.md#rumorwatchnoworker

      - alert: RumorwatchFeedSilent
        expr: sum(rate(rumorwatch_events_total[15m])) == 0
        for: 15m
        labels: { severity: warning }
        annotations:
          summary: No events are being processed.
          description: The workers have had nothing for at least 15 minutes.
          runbook: docs/operations.md#rumorwatchfeedsilent

      - alert: RumorwatchDeadLetters
        expr: sum(increase(rumorwatch_dead_letters_total[15m])) > 0
        labels: { severity: warning }
        annotations:
          summary: Some records could not be used.
          description: 'About {{ $value | printf "%.0f" }} went to the dead-letter topic in 15 minutes.'
          runbook: docs/operations.md#rumorwatchdeadletters

      - alert: RumorwatchSlowChecks
        expr: >
          histogram_quantile(0.99, sum by (le) (rate(rumorwatch_check_latency_seconds_bucket[5m])))
          > scalar(rumorwatch:limit:latency_seconds)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: Checks come late.
          description: 'One check in 100 takes over {{ $value | printf "%.0f" }} s from its event.'
          runbook: docs/operations.md#rumorwatchslowchecks

      - alert: RumorwatchAccuracyLow
        expr: >
          max(rumorwatch:correct:week / (rumorwatch:graded:week >= scalar(rumorwatch:limit:verdicts)))
          < scalar(rumorwatch:limit:accuracy)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: The model disagrees with this week's verdicts.
          description: 'Accuracy is {{ $value | printf "%.2f" }} at its best retweet count.'
          runbook: docs/operations.md#rumorwatchaccuracylow

      # The margin is three standard errors. Only sampled verdicts count: among verdicts on alerts,
      # every harmless cascade is a false alarm.
      - alert: RumorwatchFalseAlarmsHigh
        expr: >
          rumorwatch:false_alarms:week / rumorwatch:harmless:week
          > max(rumorwatch_false_alarm_budget) + 3 * sqrt(
            max(rumorwatch_false_alarm_budget * (1 - rumorwatch_false_alarm_budget)) / rumorwatch:harmless:week
          )
          and rumorwatch:harmless:week >= scalar(rumorwatch:limit:verdicts)
        for: 1h
        labels: { severity: warning }
        annotations:
          summary: False alarms are over their budget.
          description: '{{ $value | humanizePercentage }} of this week''s sampled harmless cascades had alerted.'
          runbook: docs/operations.md#rumorwatchfalsealarmshigh

      # Workers with --no-stories have no count of flags. A stage that is not running has no time.
      - alert: RumorwatchStoriesBehind
        expr: >
          time() - (max(rumorwatch_stories_timestamp_seconds) or 0 * max(rumorwatch_flags_total))
          > scalar(rumorwatch:limit:stories_behind_seconds)
        for: 10m
        labels: { severity: critical }
        annotations:
          summary: New rumors are not reaching the queue or the pager.
          description: The stories stage is stopped, or far behind the workers.
          runbook: docs/operations.md#rumorwatchstoriesbehind

      - alert: RumorwatchPagesSpent
        expr: max(rumorwatch_pages_last_day) >= (max(rumorwatch_pages_per_day) > 0)
        for: 10m
        labels: { severity: warning }
        annotations:
          summary: The day's pages are spent.
          description: Not even a debunked claim can page now, so watch the console.
          runbook: docs/operations.md#rumorwatchpagesspent

      - alert: RumorwatchNotifyFailing
        expr: (max(rumorwatch_notify_healthy) or vector(0)) == 0
        for: 5m
        labels: { severity: critical }
        annotations:
          summary: Rumor alerts are not reaching Alertmanager.
          description: notify is not running, or cannot reach Kafka or Alertmanager.
          runbook: docs/operations.md#rumorwatchnotifyfailing
