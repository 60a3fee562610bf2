package keys_test

import (
	"testing"

	"github.com/stretchr/testify/require"

	"github.com/tokentill/tokentill/internal/clock"
	"github.com/tokentill/tokentill/internal/keys"
	"github.com/tokentill/tokentill/internal/refusal"
	"github.com/tokentill/tokentill/internal/testenv"
)

func TestAMadeUpKeyCostsNoQueryAndANewOneWorksEverywhere(t *testing.T) {
	t.Parallel()
	ctx, db := t.Context(), testenv.DB(t)
	pool, err := db.Pool(ctx, 1)
	require.NoError(t, err)
	here, err := keys.Open(ctx, pool, "", nil, clock.System)
	require.NoError(t, err)
	there, err := keys.Open(ctx, db, "", nil, clock.System)
	require.NoError(t, err)
	issued, err := there.Create(ctx, keys.Terms{Name: "new", Scope: keys.ScopeApp})
	require.NoError(t, err)
	key, err := here.Authenticate(ctx, issued.Secret)
	require.NoError(t, err)
	require.Equal(t, issued.Key, key)

	require.NoError(t, pool.Close()) // From here on a query is an error of another kind.
	for _, madeUp := range []string{"x", issued.Secret + "A", issued.Secret[1:], "tt_app_0" + issued.Secret[8:]} {
		_, err := here.Authenticate(ctx, madeUp)
		require.ErrorIs(t, err, refusal.Unauthorized, madeUp)
	}
}
