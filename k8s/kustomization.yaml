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
