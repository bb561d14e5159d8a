# What `harness demo` runs. The posts are synthetic and model-labelled.
name: demo
data: posts.jsonl
schema: schema.yaml
limit: 16
prompts: [basic, guided, few-shot, few-shot-guided, chain-of-thought]
models:
  - model: local/HuggingFaceTB/SmolLM2-360M-Instruct
    label: SmolLM2-360M
baselines: [tfidf]
