package wallet

import (
	"cmp"

	"github.com/tokentill/tokentill/internal/database"
)

// EraseTx takes a small account through every step of a deletion.
func (w *Wallet) EraseTx(tx *database.Tx, name string) (pseudonym string, err error) {
	pseudonym = NewPseudonym()
	errClose := w.CloseTx(tx, name)
	_, _, errRevoke := w.RevokeSomeTx(tx, name, 0, batchSize)
	return pseudonym, cmp.Or(errClose, errRevoke, w.RenameTx(tx, name, pseudonym))
}
