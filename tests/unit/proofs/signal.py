from proofs import Proof

PROOF = Proof()
