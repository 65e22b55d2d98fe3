# Prometheus alert rules. docs/monitoring.md says what to do for each.
# They take the scrape job to be named pgsluice, and each stream to have its own slot name.
groups:
  - name: pgsluice
    rules:
      - alert: PgsluiceDown
        expr: up{job="pgsluice"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The shipper at {{ $labels.instance }} does not answer"

      - alert: PgsluiceStalled
        expr: pgsluice_healthy == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "The stream of the slot {{ $labels.slot }} is stalled"

      - alert: PgsluiceOnlyStandbys
        expr: >
          max by (slot) (pgsluice_state{state="standby"}) == 1
          unless max by (slot) (pgsluice_state{state!="standby"}) == 1
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "Something other than a known shipper holds the slot {{ $labels.slot }}"

      - alert: PgsluiceSlotAtRisk
        expr: >
          max by (slot) (
            pgsluice_wal_headroom_bytes / (pgsluice_wal_headroom_bytes + pgsluice_retained_wal_bytes)
          ) < 0.25
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "The slot {{ $labels.slot }} has used three quarters of max_slot_wal_keep_size"

      - alert: PgsluiceRetainsWal
        expr: max by (slot) (pgsluice_retained_wal_bytes) > 10 * 1024 * 1024 * 1024
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The slot {{ $labels.slot }} keeps more than 10 GB of WAL"

      - alert: PgsluiceLagging
        expr: pgsluice_lag_seconds > 60
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "The stream of the slot {{ $labels.slot }} is more than a minute behind"

      - alert: PgsluiceReconnecting
        expr: increase(pgsluice_retries_total[30m]) > 10 and pgsluice_healthy == 1
        labels: {severity: warning}
        annotations:
          summary: "The shipper of the slot {{ $labels.slot }} has had to reconnect many times"

      - alert: PgsluiceDeadLetters
        expr: increase(pgsluice_dead_letters_total[15m]) > 0
        labels: {severity: warning}
        annotations:
          summary: "Changes from the slot {{ $labels.slot }} have gone to the dead letter topic"

      - alert: PgsluiceCopyStuck
        expr: pgsluice_unfinished_copies > 0 and increase(pgsluice_copied_rows_total[15m]) == 0
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "A copy of a table on the slot {{ $labels.slot }} makes no progress"
