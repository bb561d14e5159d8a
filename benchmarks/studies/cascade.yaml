# harness run benchmarks/studies/cascade.yaml --data DATA/suboxone
name: tapering
label: TP
schema: tapering.yaml
split: test
limit: 300
models:
  - {model: local/HuggingFaceTB/SmolLM2-360M-Instruct, label: SmolLM2-360M}
prompts: [zero-shot]
baselines: [linear]
systems:
  - {label: cascade at 0.9, cascade: [linear, zero-shot]}
  - {label: fitted cascade, cascade: [linear, zero-shot], threshold: fit}
