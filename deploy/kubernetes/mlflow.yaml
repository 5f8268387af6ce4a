apiVersion: apps/v1
kind: Deployment
metadata: {name: mlflow}
spec:
  replicas: 1
  selector:
    matchLabels: {app: mlflow}
  template:
    metadata:
      labels: {app: mlflow}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false # its own Service would set MLFLOW_PORT to a URL
      securityContext: {runAsNonRoot: true, seccompProfile: {type: RuntimeDefault}}
      containers:
        - name: mlflow
          image: gcensor-cpu
          command:
            - mlflow
            - server
            - --host=0.0.0.0
            - --port=5000
            - --workers=1
            - --app-name=gcensor # asks for the API's tokens
          envFrom:
            - configMapRef: {name: gcensor-storage}
            - configMapRef: {name: gcensor-mlflow}
          env:
            - {name: MLFLOW_SERVER_ENABLE_JOB_EXECUTION, value: "false"}
            - {name: MLFLOW_DISABLE_TELEMETRY, value: "true"}
            - {name: DO_NOT_TRACK, value: "true"}
            - {name: MLFLOW_MODEL_CATALOG_URI, value: ""}
            - {name: MLFLOW_ENABLE_AI_GATEWAY, value: "false"}
            - name: GCENSOR_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: token}}
            - name: GCENSOR_READ_TOKEN
              valueFrom: {secretKeyRef: {name: gcensor, key: read-token, optional: true}}
            - name: MLFLOW_BACKEND_STORE_URI
              valueFrom: {secretKeyRef: {name: gcensor, key: mlflow-database-url}}
            - name: AWS_ACCESS_KEY_ID
              valueFrom: {secretKeyRef: {name: gcensor, key: s3-access-key}}
            - name: AWS_SECRET_ACCESS_KEY
              valueFrom: {secretKeyRef: {name: gcensor, key: s3-secret-key}}
          ports: [{name: http, containerPort: 5000}]
          startupProbe: {httpGet: {path: /health, port: 5000}, periodSeconds: 5, failureThreshold: 60}
          readinessProbe: {httpGet: {path: /health, port: 5000}, timeoutSeconds: 5}
          livenessProbe: {httpGet: {path: /health, port: 5000}, timeoutSeconds: 10, failureThreshold: 6}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {memory: 2Gi}
          securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]}}
---
apiVersion: v1
kind: Service
metadata: {name: mlflow}
spec:
  selector: {app: mlflow}
  ports: [{name: http, port: 5000}]
