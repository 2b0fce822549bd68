# Runs the plan "quick" with no bench on your machine:
#
#   kubectl apply -k k8s
#   kubectl logs --follow job/wirecost-driver
#   kubectl delete -k k8s --ignore-not-found
apiVersion: kustomize.config.k8s.io/v1beta1
kind: Kustomization
resources:
  - run.yaml
images:
  # Name the image that your nodes can get.
  - name: localhost/wirecost
    newName: localhost/wirecost
    newTag: "1"
# If your nodes have several architectures, uncomment this to keep the pods on the image's.
# patches:
#   - target: {kind: Deployment|Job}
#     patch: '[{op: add, path: /spec/template/spec/nodeSelector/kubernetes.io~1arch, value: amd64}]'
