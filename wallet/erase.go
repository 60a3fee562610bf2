package wallet

import (
	"cmp"
	"crypto/rand"
	"strings"

	"github.com/tokentill/tokentill/internal/database"
	"github.com/tokentill/tokentill/internal/events"
	"github.com/tokentill/tokentill/internal/refusal"
)

var scrubbedEntries = database.Table{Name: entriesTable.Name, Columns: entriesTable.Columns, Key: 2, Keep: []string{"kind", "request_id"}}

// scrub removes from an entry what a caller wrote about people, and reports whether there was any.
func (e *Entry) scrub() bool {
	personal := e.Spender != "" || e.Metadata != nil || e.Reason != ""
	e.Spender, e.Metadata, e.Reason = "", nil, ""
	return personal
}

func (a *account) checkNotErased() error {
	if a.ErasedAt != 0 {
		return refusal.AccountNotFound.Because("account %q was deleted", a.name)
	}
	return nil
}

// EraseTx deletes an account: its holds, grants, caps and allowance end, and it keeps its
// amounts under the pseudonym that is returned. Its name is free at once. Upkeep
// then rolls its entries up afresh, and scrubs them as it goes.
func (w *Wallet) EraseTx(tx *database.Tx, name string) (pseudonym string, err error) {
	var id int64
	uncounted := ledgerDays{}
	err = w.changeIn(tx, name, func(a *account) error {
		if err := a.checkNotErased(); err != nil {
			return err
		}
		id = a.id
		a.erase()
		return uncounted.read(tx.DB, -1, "SELECT day, kind, model, entries, amount, paid, debt FROM entry_days WHERE account_id = ?", id)
	})
	if err != nil {
		return "", err
	}
	for _, table := range []string{"holds", "spenders", "entry_days"} {
		err = cmp.Or(err, tx.Exec("DELETE FROM "+table+" WHERE account_id = ?", id).Error)
	}
	pseudonym = "deleted-" + strings.ToLower(rand.Text())
	return pseudonym, cmp.Or(err, uncounted.save(tx), events.Forget(tx, name), tx.Exec("UPDATE accounts SET name = ? WHERE name = ?", pseudonym, name).Error)
}

func (a *account) erase() {
	b := a.batch
	a.Caps, a.Frozen, a.CreditLimit, a.ErasedAt = nil, true, 0, b.now
	a.Allowance, a.Floor = nil, 0
	for _, h := range a.allOpenHolds() {
		a.freeHold(h)
	}
	a.Holds, a.HoldRows, a.NextLapse, a.NextSweep = nil, 0, 0, 0
	a.settle(b.now)
	for _, record := range b.grants.where(a, "TRUE ORDER BY position") {
		if record.Revocation == nil {
			a.revoke(record, "")
		}
		record.Reason, record.Revocation.Reason = "", ""
	}
	a.RolledSeq, a.RolledDay, a.UnrolledSince = 0, "", b.now
}
