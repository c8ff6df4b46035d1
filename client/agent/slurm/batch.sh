#!/bin/bash
# The batch script of every attempt; its argument is the attempt's folder. It starts node.sh on each
# node, keeps the last of their output, and holds the time limit to the second, which Slurm does
# not. Nothing that a tenant wrote is in it or in its environment.
set -o pipefail
folder=$1 runtime=()
cd "$folder/run" || exit
# shellcheck source=/dev/null
source "$folder/settings" || exit

# Suspension stops this loop too, so a long tick is not time used.
keep_limit() {
    local used=0 last=$SECONDS tick limit
    while sleep 1; do
        tick=$((SECONDS - last)) last=$SECONDS
        used=$((used + (tick > 3 ? 1 : tick)))
        read -r limit <"$folder/limit" && ((used > limit)) && break
    done
    mkdir stopping 2>/dev/null && scancel --signal=TERM "$SLURM_JOB_ID"
    sleep "${grace_s:?}"
    scancel --signal=KILL "$SLURM_JOB_ID.1"
    scancel "$SLURM_JOB_ID"
}

# Two pieces of 4 MiB at most. output.c reads them.
keep_output() {
    trap '' TERM
    # shellcheck disable=SC2016
    SHELL=/bin/sh split --bytes=4M --numeric-suffixes=1000000000 --suffix-length=10 \
        --filter='rm -f $((FILE - 2)); exec cat >"$FILE"' - ''
}

first=$(scontrol show hostnames "$SLURM_JOB_NODELIST" | sed -n 1p)
[[ $(scontrol show node "$first") =~ NodeAddr=([^[:space:]]+) ]] && first=${BASH_REMATCH[1]}

on_each_node() { # TASK [SRUN-OPTION]
    srun --quiet --export=ALL --input=none --ntasks-per-node=1 --ntasks="$SLURM_JOB_NUM_NODES" \
        --wait=0 --kill-on-bad-exit "${@:2}" /bin/bash "$folder/node.sh" "$folder" "$1" "$first" 2>&1
}

prepare() {
    local said
    said=$(on_each_node "$@" | tail --bytes=4K) && return
    echo "$said" | keep_output
    return 1
}

# Step 0 has Slurm run each node's Prolog, and runs nothing of the tenant's.
mkdir gpus
prepare ready || exit

# An image's shell is the tenant's program and this step is free, so it gets no GPUs. With any of
# these variables set, srun would give it the job's all the same.
if [[ ${runtime[*]} ]]; then
    : >fetching
    (unset SLURM_GPUS SLURM_CPUS_PER_GPU SLURM_MEM_PER_GPU && prepare fetch --gres=none) || exit
    rm -f fetching
fi
[[ ! -e stopping ]] || exit 0

# The charge begins with the next step, by Slurm's own record, which a job cannot change.
# Slurm drops its records of steps first when slurmdbd is long away. This then stands in.
: >begun
keep_limit &
keeper=$!
on_each_node run | keep_output
status=$?
kill "$keeper"

# srun tells of the nodes that it killed when one failed. The first failure says more.
[[ -s status ]] && status=$(<status)
exit "$status"
