package auditlog

import (
	"cmp"
	"net/url"

	"github.com/go-json-experiment/json"

	"github.com/tokentill/tokentill/internal/database"
)

// searchedPerRow records are searched in about the time that one is rewritten.
const searchedPerRow = 40

// EraseSomeTx puts a pseudonym in the place of a deleted account's name, in up to limit of the
// records after an id, and returns the id that it has come to. Who did what, and when, stays;
// the reason and the refusal, which are free text, go.
func EraseSomeTx(tx *database.Tx, account, pseudonym string, after int64, limit int) (reached int64, more bool, err error) {
	quoted, err := json.Marshal(account)
	var newest int64
	if err = cmp.Or(err, tx.Model(&Record{}).Select("COALESCE(MAX(id), 0)").Scan(&newest).Error); err != nil {
		return 0, false, err
	}
	reached = min(newest, after+int64(limit*searchedPerRow))
	var records []Record
	err = tx.Where("id > ? AND id <= ?", after, reached).
		Where("INSTR(target, ?) > 0 OR INSTR(target, ?) > 0 OR INSTR(request, ?) > 0", account, url.PathEscape(account), `"account":`+string(quoted)).
		Order("id").Limit(limit).Find(&records).Error
	for _, r := range records {
		if r.erase(account, pseudonym) {
			err = cmp.Or(err, tx.Select("target", "request", "reason", "detail").Updates(&r).Error)
		}
	}
	if len(records) == limit {
		reached = records[limit-1].ID
	}
	return reached, reached < newest, err
}
