version: "2"
run:
  build-tags: [shared, netns, realhosts, manual, history]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      # Imports point down the table in docs/architecture.md.
      rules:
        crdt:
          files: ["${base-path}/crdt/**", "!$test"]
          deny:
            - {pkg: engrim/, desc: crdt is the bottom layer}
            - {pkg: os, desc: crdt does no I/O}
            - {pkg: time, desc: crdt has no clock}
        crypto:
          files: ["${base-path}/crypto/**", "!$test"]
          deny:
            - {pkg: engrim/store, desc: imports point down}
            - {pkg: engrim/sync, desc: imports point down}
            - {pkg: engrim/node, desc: imports point down}
            - {pkg: engrim/hosts, desc: imports point down}
        entry:
          files: ["${base-path}/crypto/entry/**", "!$test"]
          deny:
            - {pkg: engrim/crypto/roster, desc: an entry knows nothing of membership}
        store:
          files: ["${base-path}/store/**", "!$test"]
          deny:
            - {pkg: engrim/sync, desc: imports point down}
            - {pkg: engrim/node, desc: imports point down}
            - {pkg: engrim/hosts, desc: imports point down}
        sync:
          files: ["${base-path}/sync/**", "!$test"]
          deny:
            - {pkg: engrim/store, desc: sync declares the storage it needs}
            - {pkg: engrim/crdt, desc: sync never sees plaintext}
            - {pkg: engrim/node, desc: imports point down}
            - {pkg: engrim/hosts, desc: imports point down}
        node:
          files: ["${base-path}/node/**", "!$test"]
          deny:
            - {pkg: engrim/hosts, desc: imports point down}
        node-parts:
          files: ["${base-path}/node/*/**", "!${base-path}/node/daemon/**", "!$test"]
          deny:
            - {pkg: engrim/node$, desc: only node/daemon imports node}
formatters:
  enable: [gofmt]
