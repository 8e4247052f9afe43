# A sweep on four pods. When the job has ended: mishap report /results/shard-*
apiVersion: batch/v1
kind: Job
metadata:
  name: mishap-sweep
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # one shard's finding must not stop the others
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: sweep
          image: your-agent-with-mishap
          command: [sh, -c]
          # Kubernetes counts from 0, and mishap from 1.
          args:
            - shard=$(expr "$JOB_COMPLETION_INDEX" + 1); exec mishap sweep --shard "$shard/4" --out "/results/shard-$shard"
          volumeMounts:
            - {name: results, mountPath: /results}
      volumes:
        - name: results
          persistentVolumeClaim: {claimName: mishap-results}
