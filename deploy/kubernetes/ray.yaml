apiVersion: ray.io/v1
kind: RayCluster
metadata:
  name: ray # so KubeRay names the head's Service ray-head-svc
  annotations:
    ray.io/overwrite-container-cmd: "true" # or KubeRay appends a plain `ray start`
spec:
  rayVersion: 2.61.0
  enableInTreeAutoscaling: true
  autoscalerOptions:
    version: v2
    idleTimeoutSeconds: 300
    securityContext: &confined {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
    # The autoscaler, and the container in which a worker waits for the head, run Ray's own
    # commands, which read these.
    env:
      - &auth-mode {name: RAY_AUTH_MODE, value: token}
      - &auth-token
        name: RAY_AUTH_TOKEN
        valueFrom: {secretKeyRef: {name: gcensor, key: ray-token}}
      - &no-route-probe {name: RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER, value: "0"}

  headGroupSpec:
    serviceType: ClusterIP
    # The autoscaler reads a group's size from here, and the node from its command: change both.
    rayStartParams: {num-cpus: "0", num-gpus: "0"}
    template:
      spec:
        enableServiceLinks: false
        securityContext: &unprivileged
          {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
        volumes: &volumes
          - {name: home, emptyDir: {}}
          # For Ray's object store, and for NCCL between the GPUs of one pod. What is used of it
          # counts toward the pod's memory.
          - {name: shared-memory, emptyDir: {medium: Memory, sizeLimit: 2Gi}}
        containers:
          - name: ray
            image: gcensor-cpu
            command:
              - gcensor
              - node
              - --head
              - --host=$(POD_IP)
              - --cpus=0
              - --gpus=0
              - --health-port=52365
              - --temp-dir=/tmp/ray # where KubeRay mounts what the autoscaler shares
            ports:
              - {name: gcs, containerPort: 6379}
              - {name: dashboard, containerPort: 8265}
            resources:
              requests: {cpu: "2", memory: 8Gi}
              limits: {memory: 8Gi}
            envFrom: &storage [{configMapRef: {name: gcensor-storage}}]
            env: &variables
              - *auth-mode
              - *auth-token
              - *no-route-probe
              # 1 GiB. Ray would ask for 30% of the memory, though datasets and models bypass its store.
              - {name: RAY_DEFAULT_OBJECT_STORE_MAX_MEMORY_BYTES, value: "1073741824"}
              - name: POD_IP
                valueFrom: {fieldRef: {fieldPath: status.podIP}}
              - name: GCENSOR_RAY_TOKEN
                valueFrom: {secretKeyRef: {name: gcensor, key: ray-token}}
              - name: MLFLOW_TRACKING_TOKEN
                valueFrom: {secretKeyRef: {name: gcensor, key: token}}
              - name: AWS_ACCESS_KEY_ID
                valueFrom: {secretKeyRef: {name: gcensor, key: s3-access-key}}
              - name: AWS_SECRET_ACCESS_KEY
                valueFrom: {secretKeyRef: {name: gcensor, key: s3-secret-key}}
            # An older KubeRay's own would need wget, and a dashboard module that is not loaded.
            readinessProbe: &ready
              httpGet: {path: /api/healthz, port: 52365}
              timeoutSeconds: 5
            livenessProbe: &alive
              httpGet: {path: /api/healthz, port: 52365}
              initialDelaySeconds: 120
              timeoutSeconds: 10
              failureThreshold: 12
            securityContext: *confined
            volumeMounts: &mounts
              - {name: home, mountPath: /var/lib/gcensor}
              - {name: shared-memory, mountPath: /dev/shm}

  workerGroupSpecs:
    - groupName: cpu
      replicas: 1
      minReplicas: 1
      maxReplicas: 4
      rayStartParams: {num-cpus: "4", num-gpus: "0"}
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *unprivileged
          volumes: *volumes
          containers:
            - name: ray
              image: gcensor-cpu
              command:
                [gcensor, node, "--address=ray-head-svc:6379", --cpus=4, --gpus=0, --health-port=52365]
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {memory: 16Gi}
              envFrom: *storage
              env: *variables
              readinessProbe: *ready
              livenessProbe: *alive
              securityContext: *confined
              volumeMounts: *mounts

    - groupName: gpu
      replicas: 0
      minReplicas: 0
      maxReplicas: 8
      rayStartParams: {num-cpus: "4", num-gpus: "1"}
      template:
        spec:
          automountServiceAccountToken: false
          enableServiceLinks: false
          securityContext: *unprivileged
          volumes: *volumes
          tolerations: [{key: nvidia.com/gpu, operator: Exists, effect: NoSchedule}]
          containers:
            - name: ray
              image: gcensor-cuda
              command:
                [gcensor, node, "--address=ray-head-svc:6379", --cpus=4, --gpus=1, --health-port=52365]
              resources:
                requests: {cpu: "4", memory: 16Gi}
                limits: {memory: 16Gi, nvidia.com/gpu: "1"}
              envFrom: *storage
              env: *variables
              readinessProbe: *ready
              livenessProbe: *alive
              securityContext: *confined
              volumeMounts: *mounts
