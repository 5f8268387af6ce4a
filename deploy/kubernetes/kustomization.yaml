# Needs the KubeRay operator, a Postgres, an S3 bucket and the Secret `gcensor`: see docs/deploy.md.
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
namespace: gcensor
resources: [namespace.yaml, api.yaml, mlflow.yaml, ray.yaml, network.yaml]

images: # where you have pushed them
  - {name: gcensor-cpu, newName: registry.example.com/gcensor, newTag: 0.1.0-cpu}
  - {name: gcensor-cuda, newName: registry.example.com/gcensor, newTag: 0.1.0-cuda}

configMapGenerator:
  - name: gcensor-storage
    literals: # add AWS_ENDPOINT_URL for any S3 but Amazon's
      - AWS_DEFAULT_REGION=us-east-1
      - AWS_EC2_METADATA_DISABLED=true
  - name: gcensor-api
    literals:
      - GCENSOR_STORAGE_URL=s3://your-bucket/storage
      - GCENSOR_ALLOWED_HOSTS=api,api.gcensor,api.gcensor.svc,api.gcensor.svc.cluster.local
      - GCENSOR_MLFLOW_PUBLIC_URL=http://localhost:5000
  - name: gcensor-mlflow
    literals:
      - MLFLOW_ARTIFACTS_DESTINATION=s3://your-bucket/mlflow
      - GCENSOR_ALLOWED_HOSTS=mlflow

# Kustomize would not follow a changed name into the RayCluster.
generatorOptions: {disableNameSuffixHash: true}
