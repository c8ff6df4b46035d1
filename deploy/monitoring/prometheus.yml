# For a Prometheus on the pool's own machine. Merge it into /etc/prometheus/prometheus.yml, and put
# alerts.yml beside that. The alerts expect the job to be named gpupool.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: gpupool
    static_configs:
      - targets: ["127.0.0.1:8471"]
