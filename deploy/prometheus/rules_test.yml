# promtool test rules deploy/prometheus/*_test.yml
# Each alert has a case in which it fires, and a near one in which it must not.
rule_files: [rules.yml]
evaluation_interval: 1m
tests:
  - name: a surge is measured against the usual rate
    interval: 1m
    input_series:
      - { series: rumorwatch_alerts_total, values: 0+3x400 1215+15x20 }
    alert_rule_test:
      - { alertname: RumorwatchAlertSurge, eval_time: 400m }
      - alertname: RumorwatchAlertSurge
        eval_time: 415m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Far more cascades than usual look like rumors.
              description: 150 alerts in 10 minutes.
              runbook: docs/operations.md#rumorwatchalertsurge

  - name: a few alerts after none are no surge
    interval: 1m
    input_series:
      - { series: rumorwatch_alerts_total, values: 0x60 1+1x20 }
    alert_rule_test:
      - { alertname: RumorwatchAlertSurge, eval_time: 80m }

  - name: lag alerts while it grows, and not while it drains
    interval: 1m
    input_series:
      - { series: 'rumorwatch_lag_records{partition="0"}', values: 0+1000x40 39500-500x30 }
      - { series: 'rumorwatch_lag_records{partition="1"}', values: 500x71 }
    alert_rule_test:
      - { alertname: RumorwatchLagGrowing, eval_time: 15m }
      - { alertname: RumorwatchLagGrowing, eval_time: 60m }
      - alertname: RumorwatchLagGrowing
        eval_time: 30m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The workers are falling behind.
              description: 30500 records are waiting, and the number is rising.
              runbook: docs/operations.md#rumorwatchlaggrowing

  - name: only the stalled worker is named
    interval: 1m
    input_series:
      - { series: 'rumorwatch_last_progress_timestamp_seconds{instance="a"}', values: 0+60x10 }
      - { series: 'rumorwatch_last_progress_timestamp_seconds{instance="b"}', values: 0+60x5 300x5 }
    alert_rule_test:
      - { alertname: RumorwatchWorkerStalled, eval_time: 6m }
      - alertname: RumorwatchWorkerStalled
        eval_time: 8m
        exp_alerts:
          - exp_labels: { severity: critical, instance: b }
            exp_annotations:
              summary: A worker is running but gets nothing done.
              description: b has made no progress for 3m 0s.
              runbook: docs/operations.md#rumorwatchworkerstalled

  - name: one worker goes, and later the other vanishes from discovery
    interval: 1m
    input_series:
      - { series: 'up{job="rumorwatch-worker",instance="b"}', values: 1 0x20 }
      - { series: 'rumorwatch_partitions{instance="a"}', values: 8x10 stale }
    alert_rule_test:
      - { alertname: RumorwatchWorkerDown, eval_time: 4m }
      - { alertname: RumorwatchNoWorker, eval_time: 12m }
      - alertname: RumorwatchWorkerDown
        eval_time: 7m
        exp_alerts:
          - exp_labels: { severity: warning, job: rumorwatch-worker, instance: b }
            exp_annotations:
              summary: A worker does not answer.
              description: b cannot be scraped.
              runbook: docs/operations.md#rumorwatchworkerdown
      - alertname: RumorwatchNoWorker
        eval_time: 15m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Nothing is being scored.
              description: No worker is reading any partition.
              runbook: docs/operations.md#rumorwatchnoworker

  - name: the feed stops
    interval: 1m
    input_series:
      - { series: rumorwatch_events_total, values: 0+1x40 40x40 }
    alert_rule_test:
      - { alertname: RumorwatchFeedSilent, eval_time: 60m }
      - alertname: RumorwatchFeedSilent
        eval_time: 75m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: No events are being processed.
              description: The workers have had nothing for at least 15 minutes.
              runbook: docs/operations.md#rumorwatchfeedsilent

  - name: new dead letters alert, and old ones do not
    interval: 1m
    input_series:
      - { series: rumorwatch_dead_letters_total, values: 0x20 3x30 }
    alert_rule_test:
      - { alertname: RumorwatchDeadLetters, eval_time: 45m }
      - alertname: RumorwatchDeadLetters
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Some records could not be used.
              description: About 3 went to the dead-letter topic in 15 minutes.
              runbook: docs/operations.md#rumorwatchdeadletters

  - name: checks are quick, and then a tenth are slow
    interval: 1m
    input_series:
      - { series: 'rumorwatch_check_latency_seconds_bucket{le="10.0"}', values: 0+100x20 2090+90x20 }
      - { series: 'rumorwatch_check_latency_seconds_bucket{le="60.0"}', values: 0+100x41 }
      - { series: 'rumorwatch_check_latency_seconds_bucket{le="+Inf"}', values: 0+100x41 }
    alert_rule_test:
      - { alertname: RumorwatchSlowChecks, eval_time: 20m }
      - alertname: RumorwatchSlowChecks
        eval_time: 40m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: Checks come late.
              description: One check in 100 takes over 55 s from its event.
              runbook: docs/operations.md#rumorwatchslowchecks

  - name: notify fails briefly, and then is gone
    interval: 1m
    input_series:
      - { series: rumorwatch_notify_healthy, values: 1x5 0x2 1x5 stale }
    alert_rule_test:
      - { alertname: RumorwatchNotifyFailing, eval_time: 8m }
      - alertname: RumorwatchNotifyFailing
        eval_time: 22m
        exp_alerts:
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: Rumor alerts are not reaching Alertmanager.
              description: notify is not running, or cannot reach Kafka or Alertmanager.
              runbook: docs/operations.md#rumorwatchnotifyfailing

  - name: the stories stage alerts when it is behind, and when it is not running
    interval: 1m
    input_series:
      - { series: 'rumorwatch_flags_total{reason="verdict"}', values: 0x90 }
      - { series: rumorwatch_stories_timestamp_seconds, values: 0+60x20 1200x19 2460+60x19 stale }
    alert_rule_test:
      - { alertname: RumorwatchStoriesBehind, eval_time: 30m }
      - alertname: RumorwatchStoriesBehind
        eval_time: 38m
        exp_alerts: &stories_behind
          - exp_labels: { severity: critical }
            exp_annotations:
              summary: New rumors are not reaching the queue or the pager.
              description: The stories stage is stopped, or far behind the workers.
              runbook: docs/operations.md#rumorwatchstoriesbehind
      - { alertname: RumorwatchStoriesBehind, eval_time: 55m }
      - { alertname: RumorwatchStoriesBehind, eval_time: 80m, exp_alerts: *stories_behind }

  - name: spent pages warn, but not while some are kept for debunked claims
    interval: 1m
    input_series:
      - { series: rumorwatch_pages_per_day, values: 20x60 }
      - { series: rumorwatch_pages_last_day, values: 16x30 20x30 }
    alert_rule_test:
      - { alertname: RumorwatchPagesSpent, eval_time: 30m }
      - { alertname: RumorwatchStoriesBehind, eval_time: 30m }
      - alertname: RumorwatchPagesSpent
        eval_time: 50m
        exp_alerts:
          - exp_labels: { severity: warning }
            exp_annotations:
              summary: The day's pages are spent.
              description: Not even a debunked claim can page now, so watch the console.
              runbook: docs/operations.md#rumorwatchpagesspent
