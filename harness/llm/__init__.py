"""Calls to language models: cached, retried, priced and kept within a budget.

Systems ask the `Client`. It answers from the `Cache` where it can, and gives the other requests to
a `Completer`: the live one, the batch one or the dry run's. The live and batch completers both
use `FailurePolicy`, which says what each failure means, and one `Ledger`, which counts the money.
"""
