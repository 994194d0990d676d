"""The journal: what each session was asked, said and did, read from its transcript with no model.

`checkpoint.py` is the way in, and `record.py` the way out. `store/turns.py` and `store/facts.py` have the rows.
"""
