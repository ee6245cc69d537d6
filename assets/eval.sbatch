#!/bin/sh
#SBATCH --job-name=verirag-eval
#SBATCH --array=1-@SHARDS@
#SBATCH --cpus-per-task=4
#SBATCH --mem=8G
#SBATCH --time=04:00:00
#SBATCH --requeue

# Run `verirag models pull` first, on a node that has the network. Then submit this file from the
# folder in which it was written, and merge the shards once they have ended:
#
#     job=$(sbatch --parsable eval.sbatch)
#     sbatch --dependency=afterany:"$job" --wrap 'verirag eval merge OUT'
#
# A shard that is stopped or requeued resumes where it was.
exec @COMMAND@ --shard "$SLURM_ARRAY_TASK_ID/@SHARDS@"
