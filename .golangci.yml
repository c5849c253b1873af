version: "2"
run:
  build-tags: [shared, netns, realhosts, history]
linters:
  default: standard
  enable: [depguard, errorlint, misspell, nilerr, unconvert]
  exclusions:
    presets: [std-error-handling]
  settings:
    misspell:
      ignore-rules: [mosquitto]
    depguard:
      # Imports point down the table in docs/reference/architecture.md.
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
          files: ["${base-path}/node/*/**", "!${base-path}/node/daemon/**", "!${base-path}/node/internal/nodetest/**", "!$test"]
          deny:
            - {pkg: engrim/node$, desc: the verbs use the parts; only the daemon runs a whole node}
        mailbox-kinds:
          files: ["$all", "!${base-path}/sync/mailbox/**", "!${base-path}/node/mailboxes/**", "!${base-path}/scripts/**", "!$test"]
          deny:
            - {pkg: engrim/sync/mailbox/folder, desc: ask the mailbox for its traits and not for its kind}
        doors:
          files: ["${base-path}/cmd/**", "${base-path}/hosts/**", "!$test"]
          deny:
            - {pkg: engrim/store$, desc: a door calls the node and never the store}
            - {pkg: engrim/store/search, desc: a door calls the node and never the store}
            - {pkg: engrim/store/depot, desc: a door calls the node and never the store}
        agents:
          files: ["${base-path}/hosts/agent/**", "!$test"]
          deny:
            - {pkg: engrim/node$, desc: an agent's folder only translates}
            - {pkg: engrim/node/brief, desc: an agent's folder only translates}
            - {pkg: engrim/hosts/agent, desc: agents know nothing of each other}
            - {pkg: engrim/hosts/api, desc: agents stand apart from the doors}
            - {pkg: engrim/hosts/delegate, desc: agents stand apart from the doors}
            - {pkg: engrim/hosts/hook, desc: agents stand apart from the doors}
            - {pkg: engrim/hosts/mcp, desc: agents stand apart from the doors}
            - {pkg: engrim/hosts/proxy, desc: agents stand apart from the doors}
            - {pkg: engrim/hosts/setup, desc: agents stand apart from the doors}
        doors-and-agents:
          files: ["${base-path}/cmd/**", "${base-path}/hosts/{api,delegate,hook,mcp,proxy}/**", "!$test"]
          deny:
            - {pkg: engrim/hosts/agent, desc: a door takes an agent from the list}
        tools:
          files: ["$all", "!${base-path}/scripts/**", "!${base-path}/node/internal/nodetest/**", "!$test"]
          deny:
            - {pkg: engrim/scripts, desc: the product does not use its tools}
            - {pkg: engrim/node/internal/nodetest, desc: it is for tests}
formatters:
  enable: [gofmt]
