# promtool test rules deploy/monitoring/alerts_test.yml
# Each alert is silent in the first half hour and fires in the second.
rule_files: [alerts.yml]
evaluation_interval: 1m

tests:
  - interval: 1m
    input_series:
      - series: up{job="lipdrift", instance="a"}
        values: 1x30 0x30
      - series: up{job="lipdrift", instance="b"}
        values: 0x60
    alert_rule_test:
      - {alertname: LipdriftDown, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftDown
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: No replica answers its scrape.}

  - interval: 1m
    input_series:
      - series: grpc_server_handled_total{job="lipdrift", grpc_code="OK"}
        values: 0+100x60
      - series: grpc_server_handled_total{job="lipdrift", grpc_code="InvalidArgument"}
        values: 0+50x60
      - series: grpc_server_handled_total{job="lipdrift", grpc_code="Unavailable"}
        values: 0+50x60
      - series: grpc_server_handled_total{job="lipdrift", grpc_code="Internal"}
        values: 0x30 10+10x30
    alert_rule_test:
      - {alertname: LipdriftCallsFailing, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftCallsFailing
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: critical}
            exp_annotations: {summary: Over 1% of calls fail inside the server. Read its log.}

  - interval: 1m
    input_series:
      - series: lipdrift_active_streams{instance="a"}
        values: 190x60
      - series: lipdrift_active_streams{instance="b"}
        values: 100x30 190x30
      - series: lipdrift_max_streams{instance="a"}
        values: 200x60
      - series: lipdrift_max_streams{instance="b"}
        values: 200x60
    alert_rule_test:
      - {alertname: LipdriftNearlyFull, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftNearlyFull
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations: {summary: Streams are near their limit. Add replicas.}

  - interval: 1m
    input_series:
      - series: process_cpu_seconds_total{job="lipdrift", instance="a"}
        values: 0+30x30 959+59x30
    alert_rule_test:
      - {alertname: LipdriftCoreSaturated, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftCoreSaturated
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, job: lipdrift, instance: a}
            exp_annotations:
              summary: a fills its core, so recordings wait. Add replicas.

  - interval: 1m
    input_series:
      - series: lipdrift_bank_loads_total{instance="a", outcome="loaded"}
        values: 1+1x60
      - series: lipdrift_bank_loads_total{instance="a", outcome="failed"}
        values: 0x30 1x30
    alert_rule_test:
      - {alertname: LipdriftBankNotLoaded, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftBankNotLoaded
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, outcome: failed}
            exp_annotations:
              summary: a could not load a bank. Its log names the cause.

  - interval: 1m
    input_series:
      - series: lipdrift_bank_info{instance="a", fingerprint="old"}
        values: 1x60
      - series: lipdrift_bank_info{instance="b", fingerprint="old"}
        values: 1x30 stale
      - series: lipdrift_bank_info{instance="b", fingerprint="new"}
        values: _x31 1x29
    alert_rule_test:
      - {alertname: LipdriftBanksDiffer, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftBanksDiffer
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Replicas hold different banks, so a stream that moves cannot use its checkpoint.

  - interval: 1m
    input_series:
      - series: lipdrift_load{instance="a"}
        values: 0.4x30 0.78x30
      - series: lipdrift_max_load{instance="a"}
        values: 0.8x60
    alert_rule_test:
      - {alertname: LipdriftNearlyFull, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftNearlyFull
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: Streams are near their limit. Add replicas.

  - interval: 1m
    input_series:
      - series: lipdrift_shed_calls_total{instance="a", reason="load"}
        values: 0x30 9x30
    alert_rule_test:
      - {alertname: LipdriftCallsShed, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftCallsShed
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, reason: load}
            exp_annotations:
              summary: a ended open calls for want of room (load).

  - interval: 1m
    input_series:
      - series: lipdrift_token_file_faulty{instance="a"}
        values: 0x30 1x30
    alert_rule_test:
      - {alertname: LipdriftTokensNotLoaded, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftTokensNotLoaded
        eval_time: 55m
        exp_alerts:
          - exp_labels: {severity: critical, instance: a}
            exp_annotations:
              summary: a cannot use its token file. Its log names the cause.

  - interval: 1m
    input_series:
      - series: lipdrift_trainings_total{instance="a", outcome="trained"}
        values: 0+1x60
      - series: lipdrift_trainings_total{instance="a", outcome="failed"}
        values: 0x30 1x30
    alert_rule_test:
      - {alertname: LipdriftTrainingFails, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftTrainingFails
        eval_time: 35m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a, outcome: failed}
            exp_annotations:
              summary: a could not train a person's bank. Read its log.

  - interval: 1m
    input_series:
      - series: lipdrift_teaching_queue{instance="a"}
        values: 2x30 15x30
      - series: lipdrift_max_teaching_queue{instance="a"}
        values: 16x60
    alert_rule_test:
      - {alertname: LipdriftTeachingQueueFull, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftTeachingQueueFull
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: People wait for a. Add replicas or --teach-workers.

  - interval: 1m
    input_series:
      - series: lipdrift_people{instance="a"}
        values: 500x30 950x30
      - series: lipdrift_max_people{instance="a"}
        values: 1000x60
    alert_rule_test:
      - {alertname: LipdriftPeopleNearLimit, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftPeopleNearLimit
        eval_time: 45m
        exp_alerts:
          - exp_labels: {severity: warning}
            exp_annotations:
              summary: New people will soon be refused. Raise --max-people, and check the volume.

  - interval: 1m
    input_series:
      - series: lipdrift_image_delay_seconds_count{instance="a"}
        values: 0+1000x60
      - series: lipdrift_image_delay_seconds_sum{instance="a"}
        values: 0+10x29 300+500x30
    alert_rule_test:
      - {alertname: LipdriftImagesLate, eval_time: 30m, exp_alerts: []}
      - alertname: LipdriftImagesLate
        eval_time: 40m
        exp_alerts:
          - exp_labels: {severity: warning, instance: a}
            exp_annotations:
              summary: a tracks images late, and may drop some. Add cores.
