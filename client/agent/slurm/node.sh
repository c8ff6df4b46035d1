#!/bin/bash
# One node's part of an attempt. Its arguments are the attempt's folder, a task and the first node's
# address. The task is to get the node `ready`, to `fetch` the image, or to `run` the command.
# The tenant's environment and command go down a pipe to the last shell, inside the container if
# there is one, so they are on no command line and act on nothing before it.
folder=$1
workspace='' runtime=() sampled='' stopping=''
trap 'stopping=yes' TERM
# shellcheck source=/dev/null
source "$folder/settings" && cd "$workspace" || exit
[[ ! -e $folder/run/stopping ]] || exit 0

if [[ $2 == ready ]]; then
    # Slurm's index of a GPU need not be DCGM's, so telemetry goes by UUID.
    if [[ $sampled ]]; then
        timeout 30 nvidia-smi --id="$CUDA_VISIBLE_DEVICES" --query-gpu=uuid --format=csv,noheader \
            >"$folder/run/gpus/$SLURMD_NODENAME"
    fi
    ((${#runtime[@]} == 0)) || type -- "${runtime[0]}" >/dev/null
    exit
fi

export HOME=$workspace
if [[ $2 == fetch ]]; then
    "${runtime[@]}" /bin/sh -s </dev/null
    exit
fi

export GPUPOOL_WORKSPACE=$workspace GPUPOOL_FIRST_NODE=$3
export GPUPOOL_RANK=$SLURM_NODEID GPUPOOL_WORLD_SIZE=$SLURM_JOB_NUM_NODES
export GPUPOOL_GPUS=$SLURM_GPUS_ON_NODE

# Training tools take Slurm's tasks, one to a node, for their own ranks. Only what finds Slurm
# stays, and the job's id, without which an srun would start a job that the pool never sees.
job() {
    local name
    for name in "${!SLURM@}" "${!SRUN_@}" "${!PMI@}" ENVIRONMENT; do
        [[ $name =~ ^SLURM_(CONF|CONF_SERVER|JOB_ID)$ ]] || echo "unset $name"
    done
    for name in "${!GPUPOOL_@}"; do
        printf 'export %s=%s\n' "$name" "${!name@Q}"
    done
    cat "$folder/job"
}

# The copier lives as long as any process of the job has its output open.
exec 3> >(trap '' TERM && exec cat)
copier=$!
"${runtime[@]}" /bin/sh -s < <(job) >&3 2>&3 3>&-
status=$?
exec 3>&-

# Slurm kills what is left once this script ends. In a stop, each process has its time to
# checkpoint, though its parent has gone; otherwise there is only the last output to wait for.
for ((tick = 0; tick < 20; tick += ${#stopping} == 0)); do
    kill -0 "$copier" 2>/dev/null || break
    sleep 0.05
done

# A failure ends the other nodes at once, which must not cut their checkpoints short.
[[ $stopping ]] && exit 0
((status == 0)) || (set -o noclobber && echo "$status" >"$folder/run/status") 2>/dev/null
exit "$status"
