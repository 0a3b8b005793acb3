package report

import (
	"github.com/ownerrbac/ownerrbac/internal/model"
)

// jsonProof is a call that needs no permission. The reason of its evidence has the details.
type jsonProof struct {
	Kind   model.ProofKind `json:"kind"`
	Callee string          `json:"callee"`
	jsonEvidence
}

func toJSONProof(proof model.Proof) jsonProof {
	return jsonProof{Kind: proof.Kind, Callee: proof.Callee, jsonEvidence: toJSONEvidence(proof.Evidence)}
}

// printProofs lists the calls that need no permission, one on each line.
func (p *page) printProofs(proofs []model.Proof) {
	if len(proofs) == 0 {
		return
	}
	p.paragraph()
	p.linef("%s", p.paint(bold, "Calls that need no permission, for some or all of their values"))
	for _, proof := range proofs {
		p.linef("  %s %s [%s]: %s", p.paint(cyan, proof.Site.String()), Escape(proof.Callee), proof.Kind, Escape(proof.Reason))
	}
}
