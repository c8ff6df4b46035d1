# For Litestream 0.5, run as the user that runs gpupoold. docs/backups.md tells how to recover.
#
# The replica does not hold the ledger key, without which it cannot be served. Keep a backup too.

dbs:
  - path: /var/lib/gpupool/pool.db
    replica:
      # Another machine's disk, mounted here, or a `url` such as s3://BUCKET/gpupool. It holds every
      # tenant's commands and evidence, unencrypted. After a restore, name a new, empty place.
      path: /mnt/replica/gpupool
      sync-interval: 1s

# Erased evidence and old secrets stay in the replica until the snapshots that hold them expire.
snapshot:
  interval: 24h
  retention: 72h
