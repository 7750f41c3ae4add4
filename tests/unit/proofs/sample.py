from proofs import Proof

PROOF = Proof(official={"test_gridsample_bicubic": "its values are printed to four decimals"})
