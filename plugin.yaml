# No apiVersion and no platformHooks: this is the one form that Helm 3.14 to 4 all load.
name: adopt
version: 0.1.0
usage: Adopt live objects into a release without losing them
description: Adopt live Kubernetes objects into a Helm release without losing them
command: $HELM_PLUGIN_DIR/bin/kubectl-adopt
hooks:
  # A clone is built here. A release archive has no package.json, and needs nothing.
  install: &build |
    cd "$HELM_PLUGIN_DIR" || exit
    [ -f package.json ] || exit 0
    if ! command -v node >/dev/null || ! command -v npm >/dev/null; then
      echo 'Error: building a clone needs Node and npm. Run `helm plugin uninstall adopt`, then install those, or a release archive.' >&2
      exit 1
    fi
    node scripts/ensure-built.js
  update: *build
  # Helm has removed our folder by now. The post-renderer that `setup` registered goes too, if it has nothing left to run.
  delete: |
    command -v kubectl-adopt >/dev/null && exit 0
    IFS=:
    for folder in "${HELM_PLUGIN_DIR%/*}" $HELM_PLUGINS; do
      renderer="$folder/kubectl-adopt-post-renderer"
      if [ -L "$renderer/target" ] && [ ! -e "$renderer/target" ]; then rm -r "$renderer"; fi
    done
