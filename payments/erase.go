package payments

import (
	"cmp"

	"github.com/tokentill/tokentill/internal/database"
)

// EraseTx moves an account's orders, refunds and reviews to the pseudonym that
// erase returns, and withdraws the orders that could still be paid. erase locks
// the account, so it is called once the orders are locked.
func (s *Orders) EraseTx(tx *database.Tx, account string, erase func() (pseudonym string, err error)) error {
	if err := tx.ForUpdate().Model(&Order{}).Where("account = ?", account).Pluck("id", new([]int64)).Error; err != nil {
		return err
	}
	pseudonym, err := erase()
	for _, table := range []string{"orders", "intent_aliases", "refunds", "reviews"} {
		err = cmp.Or(err, tx.Table(table).Where("account = ?", account).Update("account", pseudonym).Error)
	}
	var open []string
	err = cmp.Or(err, s.eraseMandates(tx, account, pseudonym),
		tx.Model(&Order{}).Where("account = ? AND status IN ?", pseudonym, openStatuses).Pluck("order_no", &open).Error)
	if err != nil {
		return err
	}
	for _, orderNo := range open {
		if err := s.withdrawErased(tx, orderNo); err != nil {
			return err
		}
	}
	// Only opening a trade needs these, and they may name a person.
	return tx.Exec(`UPDATE orders SET spender = '', return_url = '', open_id = '', payer_ip = '', link_url = '', link_qr = '', link_app_params = '',
		version = version + 1 WHERE account = ?`, pseudonym).Error
}

func (s *Orders) withdrawErased(tx *database.Tx, orderNo string) error {
	orders, order, err := lockOrder(tx, orderNo)
	if err != nil || !order.Status.offered() {
		return err
	}
	return s.apply(tx, orders, order, observation{source: SourceCloseRequest, at: s.now(), note: "its account was deleted"})
}
