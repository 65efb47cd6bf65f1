# Read by build.sh, which sets the variables. Paths are relative to the repository.
name: margin
arch: ${ARCH}
version: ${VERSION}
release: 1
section: net
priority: optional
maintainer: The margin authors
description: |
  Streaming classifier for NATS
  margin learns from labelled points on NATS subjects, keeps its models on
  disk, and answers requests to classify.
umask: 0o022

contents:
  - src: ${BINARY}
    dst: /usr/bin/margin
    expand: true
    file_info: {mode: 0o755}
  - src: systemd/margin.service
    dst: /lib/systemd/system/margin.service
    packager: deb
  - src: systemd/margin.service
    dst: /usr/lib/systemd/system/margin.service
    packager: rpm
  - dst: /etc/margin
    type: dir
  - src: configs/margin.toml
    dst: /etc/margin/margin.toml
    type: config|noreplace
  - dst: /etc/margin/credentials
    type: dir
    file_info: {mode: 0o700}
  - src: ${COMPLETIONS}/margin.bash
    dst: /usr/share/bash-completion/completions/margin
    expand: true
  - src: ${COMPLETIONS}/margin.fish
    dst: /usr/share/fish/vendor_completions.d/margin.fish
    expand: true
  - src: ${COMPLETIONS}/margin.zsh
    dst: /usr/share/zsh/vendor-completions/_margin
    expand: true
    packager: deb
  - src: ${COMPLETIONS}/margin.zsh
    dst: /usr/share/zsh/site-functions/_margin
    expand: true
    packager: rpm
  # Laid out as in the repository, so that the manual finds its configs and examples.
  # "type: tree" would be shorter, but keeps the files' times, so builds would differ.
  - {dst: /usr/share/doc/margin, type: dir}
  - {dst: /usr/share/doc/margin/docs, type: dir}
  - {dst: /usr/share/doc/margin/docs/recipes, type: dir}
  - {dst: /usr/share/doc/margin/configs, type: dir}
  - {dst: /usr/share/doc/margin/examples, type: dir}
  - {dst: /usr/share/doc/margin/examples/node, type: dir}
  - {dst: /usr/share/doc/margin/examples/python, type: dir}
  - {src: docs/*.md, dst: /usr/share/doc/margin/docs/}
  - {src: docs/recipes/*.md, dst: /usr/share/doc/margin/docs/recipes/}
  - {src: configs/*, dst: /usr/share/doc/margin/configs/}
  - {src: examples/*.csv, dst: /usr/share/doc/margin/examples/}
  - {src: examples/node/*.js*, dst: /usr/share/doc/margin/examples/node/}
  - {src: examples/python/*.py, dst: /usr/share/doc/margin/examples/python/}

overrides:
  deb:
    depends: [init-system-helpers]
    scripts:
      postinstall: packaging/deb/postinst
      preremove: packaging/deb/prerm
      postremove: packaging/deb/postrm
  rpm:
    depends: [/usr/bin/nsenter]
    scripts:
      postinstall: packaging/rpm/post
      preremove: packaging/rpm/preun
      postremove: packaging/rpm/postun
