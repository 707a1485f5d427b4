# A GPU for each Triton replica and for the trainer. Needs NVIDIA's device plugin.
apiVersion: kustomize.config.k8s.io/v1alpha1
kind: Component
patches:
  - path: triton.yaml
  - path: gpu-worker.yaml
