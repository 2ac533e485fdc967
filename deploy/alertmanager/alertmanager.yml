route:
  receiver: team
  # Each story is a message and an incident of its own. Other alerts have no such label.
  group_by: [alertname, app, story]
  group_wait: 10s
  group_interval: 1m
  repeat_interval: 12h

inhibit_rules:
  - source_matchers: [alertname="RumorwatchNoWorker"]
    target_matchers: [alertname=~"RumorwatchWorkerDown|RumorwatchFeedSilent"]

receivers:
  # Nobody is paged until this has a webhook_configs, slack_configs, pagerduty_configs or the like.
  - name: team
