groups:
  - name: lipdrift
    rules:
      - alert: LipdriftDown
        expr: absent(up{job="lipdrift"} == 1)
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: No replica answers its scrape.

      # A client's mistakes and a draining replica's Unavailable are not the server's faults.
      - alert: LipdriftCallsFailing
        expr: |
          sum(rate(grpc_server_handled_total{job="lipdrift", grpc_code=~"Internal|DataLoss"}[5m]))
            / sum(rate(grpc_server_handled_total{job="lipdrift"}[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: Over 1% of calls fail inside the server. Read its log.

      - alert: LipdriftNearlyFull
        expr: |
          sum(lipdrift_active_streams) / sum(lipdrift_max_streams) > 0.85
            or sum(lipdrift_load) / sum(lipdrift_max_load) > 0.85
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: Streams are near their limit. Add replicas.

      - alert: LipdriftCoreSaturated
        expr: rate(process_cpu_seconds_total{job="lipdrift"}[5m]) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} fills its core, so recordings wait. Add replicas."

      - alert: LipdriftImagesLate
        expr: |
          rate(lipdrift_image_delay_seconds_sum[5m]) / rate(lipdrift_image_delay_seconds_count[5m])
            > 0.25
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} tracks images late, and may drop some. Add cores."

      - alert: LipdriftBankNotLoaded
        expr: increase(lipdrift_bank_loads_total{outcome="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not load a bank. Its log names the cause."

      - alert: LipdriftBanksDiffer
        expr: count(count by (fingerprint) (lipdrift_bank_info)) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: Replicas hold different banks, so a stream that moves cannot use its checkpoint.

      - alert: LipdriftCallsShed
        expr: sum by (instance, reason) (increase(lipdrift_shed_calls_total[15m])) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} ended open calls for want of room ({{ $labels.reason }})."

      - alert: LipdriftTokensNotLoaded
        expr: lipdrift_token_file_faulty == 1
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot use its token file. Its log names the cause."

      - alert: LipdriftTrainingFails
        expr: increase(lipdrift_trainings_total{outcome="failed"}[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} could not train a person's bank. Read its log."

      - alert: LipdriftTeachingQueueFull
        expr: lipdrift_teaching_queue / lipdrift_max_teaching_queue > 0.75
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "People wait for {{ $labels.instance }}. Add replicas or --teach-workers."

      - alert: LipdriftPeopleNearLimit
        expr: max(lipdrift_people / lipdrift_max_people) > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: New people will soon be refused. Raise --max-people, and check the volume.
