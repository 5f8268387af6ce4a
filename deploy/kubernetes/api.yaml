apiVersion: apps/v1
kind: Deployment
metadata: {name: api}
spec:
  replicas: 2
  selector:
    matchLabels: {app: api}
  template:
    metadata:
      labels: {app: api}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # a Service named gcensor would set GCENSOR_PORT to a URL
      securityContext: {runAsNonRoot: true, fsGroup: 10001, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: api
          image: gcensor-cpu
          command: [gcensor, up, --port=8000]
          envFrom:
            - configMapRef: {name: gcensor-storage}
            - configMapRef: {name: gcensor-api}
          env:
            - {name: GCENSOR_HOST, value: 0.0.0.0}
            - {name: GCENSOR_RAY_ADDRESS, value: "http://ray-head-svc:8265"}
            - {name: GCENSOR_AUTOSCALING, value: "true"}
            - {name: GCENSOR_MLFLOW_URI, value: "http://mlflow:5000"}
            - name: GCENSOR_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: token}}
            - name: GCENSOR_READ_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: read-token, optional: true}}
            - name: MLFLOW_TRACKING_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: token}}
            - name: GCENSOR_RAY_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: ray-token}}
            - name: GCENSOR_DATABASE_URL
              valueFrom: {secretKeyRef: {name: gcensor, key: database-url}}
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: gcensor, key: s3-access-key}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: gcensor, key: s3-secret-key}}
          ports: [{name: http, containerPort: 8000}]
          # Not /readyz: loaded models must keep answering while Ray or MLflow is down.
          startupProbe: {httpGet: {path: /healthz, port: 8000}, periodSeconds: 5, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /healthz, port: 8000}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /healthz, port: 8000}, timeoutSeconds: 10, failureThreshold: 6}
          resources:
            requests: {cpu: "1", memory: 4Gi}
            limits: {memory: 8Gi}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
          volumeMounts: [{name: home, mountPath: /var/lib/gcensor}]
      volumes: [{name: home, emptyDir: {}}]
---
apiVersion: v1
kind: Service
metadata: {name: api}
spec:
  selector: {app: api}
  ports: [{name: http, port: 8000}]
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: api}
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: api}
