subject: buprenorphine treatment
labels:
  TP:
    definition: The post asks about tapering, which is lowering the dose step by step or stopping.
    questions:
      - Does the post mention lowering the dose, tapering or stopping?
      - Does the writer ask for information or advice about that?
