package billing

import (
	"context"
	"database/sql"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/tokentill/tokentill/internal/database"
	"github.com/tokentill/tokentill/internal/page"
)

// codeQueries each find what should not be, and give the two names for its difference.
var codeQueries = []struct{ difference, query string }{
	{"batch %q: code %.16s has another number of redemptions than it counts, or more than its uses", `SELECT c.batch_id, c.digest
		FROM codes c LEFT JOIN code_batches b ON b.batch_id = c.batch_id
		WHERE c.redeemed > COALESCE(b.uses, -1) OR c.redeemed <> (SELECT COUNT(*) FROM redemptions r WHERE r.digest = c.digest)`},
	{"batch %q: does not have the %s codes that were made", `SELECT b.batch_id, b.count
		FROM code_batches b WHERE b.count <> (SELECT COUNT(*) FROM codes c WHERE c.batch_id = b.batch_id)`},
	{"batch %q: account %q redeemed a code that it does not have", `SELECT r.batch_id, r.account
		FROM redemptions r WHERE NOT EXISTS (SELECT 1 FROM codes c WHERE c.digest = r.digest AND c.batch_id = r.batch_id)`},
	{"account %q: has grant %q but no redemption for it", fmt.Sprintf(`SELECT a.name, g.name FROM grants g JOIN accounts a ON a.id = g.account_id
		WHERE SUBSTR(g.name, 1, %d) = '%s' AND LENGTH(g.name) = %d
		AND NOT EXISTS (SELECT 1 FROM redemptions r WHERE r.account = a.name AND r.grant_id = g.name)`, len(CodePrefix), CodePrefix, len(CodePrefix)+codeRef)},
}

// auditCodes checks codes against their redemptions, and those against their grants.
func (s *Shop) auditCodes(ctx context.Context, audited *Audited, differs func(string)) error {
	for _, wrong := range codeQueries {
		err := database.Each(s.db.Read(ctx), wrong.query, nil, func(rows *sql.Rows) error {
			var owner, thing string
			err := rows.Scan(&owner, &thing)
			if err == nil {
				differs(fmt.Sprintf(wrong.difference, owner, thing))
			}
			return err
		})
		if err != nil {
			return err
		}
	}
	for batch, err := range page.All(func(r page.Request) (page.Of[CodeBatch], error) { return s.CodeBatches(ctx, r) }) {
		if err == nil {
			err = s.auditRedemptions(ctx, batch, audited, differs)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

func (s *Shop) auditRedemptions(ctx context.Context, batch CodeBatch, audited *Audited, differs func(string)) error {
	for r := (page.Request{Limit: auditOrders}); ; {
		redemptions, err := s.Redemptions(ctx, RedemptionFilter{BatchID: batch.BatchID}, r)
		if err != nil {
			return err
		}
		granted := make([]bool, len(redemptions.Data))
		var readers errgroup.Group
		readers.SetLimit(auditReaders)
		for i, redemption := range redemptions.Data {
			readers.Go(func() (err error) {
				granted[i], err = s.isGranted(ctx, redemption, batch.CodeTerms)
				return err
			})
		}
		if err := readers.Wait(); err != nil {
			return err
		}
		for i, redemption := range redemptions.Data {
			if audited.Redemptions++; !granted[i] {
				differs(fmt.Sprintf("batch %q: account %q lacks grant %q on the batch's terms", batch.BatchID, redemption.Account, redemption.GrantID))
			}
		}
		if redemptions.NextCursor == nil {
			return nil
		}
		r.Cursor = *redemptions.NextCursor
	}
}

func (s *Shop) isGranted(ctx context.Context, redemption Redemption, terms CodeTerms) (bool, error) {
	owed := redemption.grant(terms)
	grant, err := s.findGrantOf(ctx, owed.Account, owed.GrantID, "redemptions", redemption.ID)
	if lacksGrant(err) {
		return false, nil
	}
	return grant.Amount == owed.Amount && grant.ExpiresAt == owed.ExpiresAt && slices.Equal(grant.Models, owed.Models) && !grant.Paid, err
}
