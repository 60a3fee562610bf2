package payments

import (
	"cmp"
	"context"

	"github.com/tokentill/tokentill/internal/database"
)

// ClaimRefund takes a bill's word that an order has a refund that we lack, or have
// in another status. It counts, once, when a query confirms it.
func (s *Orders) ClaimRefund(ctx context.Context, orderNo, refundNo string) error {
	return s.db.Write(ctx, func(tx *database.Tx) error {
		_, order, err := s.lockOrder(tx, orderNo)
		if err != nil {
			return err
		}
		return s.claimRefund(tx, *order, refundNo, "")
	})
}

func (s *Orders) claimRefunds(tx *database.Tx, order Order, claims ...RefundClaim) error {
	for _, claim := range claims {
		claimed := RefundSucceeded
		if claim.Undone {
			claimed = RefundFailed
		}
		if err := s.claimRefund(tx, order, claim.RefundNo, claimed); err != nil {
			return err
		}
	}
	return nil
}

// claimRefund makes a query due, unless the refund rests in the claimed status.
func (s *Orders) claimRefund(tx *database.Tx, order Order, refundNo string, claimed RefundStatus) error {
	if refundNo == "" { // Without a number, only a whole refund can be confirmed.
		return s.due.Owe(tx, order.work(QueryWork), s.now())
	}
	refund := s.newRefund(order, newNumber(refundPrefix), clip(refundNo, maxField), OriginChannel)
	err := tx.ForUpdate().Where("order_no = ? AND refund_no = ?", refund.OrderNo, refund.RefundNo).Find(&refund).Error
	if err != nil || (refund.Status == claimed && !refund.awaited()) {
		return err
	}
	refund.ClaimedAt, refund.Claims = cmp.Or(refund.ClaimedAt, s.now()), refund.Claims+1
	return s.pursue(tx, order, &refund)
}
