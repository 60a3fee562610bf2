package billing

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"
	"gorm.io/gorm"

	"github.com/tokentill/tokentill/internal/database"
	"github.com/tokentill/tokentill/internal/due"
	"github.com/tokentill/tokentill/internal/refusal"
	"github.com/tokentill/tokentill/payments"
	"github.com/tokentill/tokentill/wallet"
)

const (
	// auditOrders are checked in one snapshot, so that the audit runs beside
	// payments and in bounded memory.
	auditOrders = 500
	// auditReaders let the wallet answer several lookups with one query.
	auditReaders = 32
)

// Audited says how much an audit covered.
type Audited struct {
	Orders       int64
	Entitlements int64
	Redemptions  int64
	Differences  int64
}

// Audit checks every order against its entitlement and its refunds, and those against
// its grant. A paid order that is before a person, or whose fulfilment is still owed, is in order.
// It checks redemption codes too.
func (s *Shop) Audit(ctx context.Context, report func(difference string)) (Audited, error) {
	var audited Audited
	counted := func(difference string) {
		audited.Differences++
		report(difference)
	}
	differs := func(orderNo, difference string) { counted(fmt.Sprintf("order %s: %s", orderNo, difference)) }
	for after := int64(0); ; {
		var batch auditBatch
		if err := s.db.Snapshot(ctx, func(db *gorm.DB) error { return batch.read(db, after) }); err != nil {
			return audited, err
		}
		if len(batch.orders) == 0 {
			break
		}
		differences, err := s.auditBatch(ctx, batch)
		if err != nil {
			return audited, err
		}
		for i, order := range batch.orders {
			if after = order.ID; differences[i] != "" {
				differs(order.OrderNo, differences[i])
			}
		}
		audited.Orders += int64(len(batch.orders))
		audited.Entitlements += int64(len(batch.entitlements))
	}
	for _, orphans := range orphanQueries {
		if err := orphans.each(s.db.Read(ctx), differs); err != nil {
			return audited, err
		}
	}
	if err := s.auditStatements(ctx, counted); err != nil {
		return audited, err
	}
	err := s.auditCodes(ctx, &audited, counted)
	return audited, err
}

type auditBatch struct {
	orders       []payments.Order
	entitlements map[string]entitlement
	owed         []string
	refunds      refundBatch
	// walletNames has the names that accounts still have in the wallet, by their pseudonyms.
	walletNames map[string]string
}

func (b *auditBatch) read(db *gorm.DB, after int64) (err error) {
	if err := db.Where("id > ?", after).Order("id").Limit(auditOrders).Find(&b.orders).Error; err != nil || len(b.orders) == 0 {
		return err
	}
	orderNos := make([]string, len(b.orders))
	for i, order := range b.orders {
		orderNos[i] = order.OrderNo
	}
	var entitlements []entitlement
	if err := db.Where("order_no IN ?", orderNos).Find(&entitlements).Error; err != nil {
		return err
	}
	b.entitlements = map[string]entitlement{}
	for _, e := range entitlements {
		b.entitlements[e.OrderNo] = e
	}
	var deletions []deletion
	if err := db.Find(&deletions).Error; err != nil {
		return err
	}
	b.walletNames = map[string]string{}
	for _, d := range deletions {
		b.walletNames[d.Pseudonym] = d.Account
	}
	if b.owed, err = due.Among(db, payments.FulfilWork, orderNos); err != nil {
		return err
	}
	return b.refunds.read(db, orderNos)
}

// auditBatch returns, for each order, its first difference or "".
func (s *Shop) auditBatch(ctx context.Context, batch auditBatch) ([]string, error) {
	differences := make([]string, len(batch.orders))
	var readers errgroup.Group
	readers.SetLimit(auditReaders)
	for i, order := range batch.orders {
		e, entitled := batch.entitlements[order.OrderNo]
		switch differences[i] = batch.refunds.audit(order); {
		case differences[i] != "":
		case entitled:
			readers.Go(func() (err error) {
				differences[i], err = s.auditEntitlement(ctx, order, e, cmp.Or(batch.walletNames[order.Account], order.Account))
				return err
			})
		case order.GrantID != "":
			differences[i] = "is marked fulfilled but has no entitlement"
		case order.PaidAt != 0 && order.KeptMinor() > 0 && order.OpenReviews == 0 && !order.Dismissed && !slices.Contains(batch.owed, order.OrderNo):
			differences[i] = "is paid but has no entitlement, no review and no fulfilment owed"
		}
	}
	return differences, readers.Wait()
}

func (s *Shop) auditEntitlement(ctx context.Context, order payments.Order, e entitlement, walletName string) (string, error) {
	if order.Status != payments.Succeeded && order.Decision != payments.ActionFulfil {
		return fmt.Sprintf("has an entitlement but is %s", order.Status), nil
	}
	goods, err := GoodsOf(order)
	if err != nil {
		return fmt.Sprintf("its goods cannot be read: %v", err), nil
	}
	sold := entitlement{order.OrderNo, order.Channel, order.TradeNo, actionGrant, order.Account, order.GrantID, goods.Credits, order.EffectiveAt, e.Subscription, e.Period}
	if e != sold {
		return fmt.Sprintf("calls for the entitlement %+v but has %+v", sold, e), nil
	}
	if goods.Plan != nil {
		return s.auditPeriod(ctx, order, goods, e)
	}
	// Grants are never deleted and their terms never change, so this needs no snapshot.
	grant, err := s.findGrantOf(ctx, walletName, e.GrantID, "orders", order.ID)
	switch {
	case lacksGrant(err):
		return fmt.Sprintf("account %q lacks its grant %q", e.Account, e.GrantID), nil
	case err != nil:
		return "", err
	case grant.Amount != e.Credits:
		return fmt.Sprintf("sold %d credits but its grant has %d", e.Credits, grant.Amount), nil
	case !grant.Paid || grant.ExpiresAt != goods.expiry(e.EffectiveAt) || !slices.Equal(grant.Models, goods.Models):
		return "its grant has other terms than were sold", nil
	}
	return s.auditClawbacks(ctx, order, grant)
}

// findGrantOf reads the grant of a table's row. If the account has been deleted since the row
// was read, the grant is under the pseudonym that the row now has.
func (s *Shop) findGrantOf(ctx context.Context, account, grantID, table string, id int64) (wallet.Grant, error) {
	grant, err := s.wallet.FindGrant(ctx, account, grantID)
	if !lacksGrant(err) {
		return grant, err
	}
	var renamed string
	if errRow := s.db.Read(ctx).Table(table).Select("account").Where("id = ?", id).Scan(&renamed).Error; errRow != nil || renamed == account {
		return grant, cmp.Or(errRow, err)
	}
	return s.wallet.FindGrant(ctx, renamed, grantID)
}

func lacksGrant(err error) bool {
	return errors.Is(err, refusal.NotFound) || errors.Is(err, refusal.AccountNotFound)
}

// orphans finds, by order number, what should not exist without something else.
type orphans struct {
	difference, query string
	// onlyOurs passes over a grant that an admin has named "order:17".
	onlyOurs bool
}

var orphanQueries = []orphans{
	{"has an entitlement but does not exist", "SELECT order_no FROM entitlements e WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = e.order_no)", false},
	{"has a period but no entitlement for it", `SELECT order_no FROM subscription_periods p WHERE order_no <> ''
		AND NOT EXISTS (SELECT 1 FROM entitlements e WHERE e.order_no = p.order_no AND e.subscription = p.subscription AND e.period = p.period)`, false},
	{"has a refund but does not exist", "SELECT order_no FROM refunds r WHERE NOT EXISTS (SELECT 1 FROM orders o WHERE o.order_no = r.order_no)", false},
	{"has a grant but no entitlement for it", fmt.Sprintf(`SELECT SUBSTR(g.name, %[1]d + 1) FROM grants g JOIN accounts a ON a.id = g.account_id
		LEFT JOIN deletions d ON d.account = a.name
		WHERE SUBSTR(g.name, 1, %[1]d) = '%[2]s'
		AND NOT EXISTS (SELECT 1 FROM entitlements e WHERE e.order_no = SUBSTR(g.name, %[1]d + 1) AND e.account IN (a.name, d.pseudonym))`, len(grantPrefix), grantPrefix), true},
}

func (o orphans) each(db *gorm.DB, differs func(orderNo, difference string)) error {
	return database.Each(db, o.query, nil, func(rows *sql.Rows) error {
		var orderNo string
		if err := rows.Scan(&orderNo); err != nil {
			return err
		}
		if !o.onlyOurs || payments.IsOurs(orderNo) {
			differs(orderNo, o.difference)
		}
		return nil
	})
}
