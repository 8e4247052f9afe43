package search

import (
	"context"
	"slices"
	"sync"

	"golang.org/x/sync/errgroup"
)

// inParallel has workers do the items, and the further ones that each gives rise to.
// Those are done first, which keeps few of them waiting in memory.
func inParallel[T any](ctx context.Context, workers int, items []T, do func(context.Context, T) ([]T, error)) error {
	stack := slices.Clone(items)
	slices.Reverse(stack)
	changed := sync.NewCond(new(sync.Mutex))
	busy := 0

	group, ctx := errgroup.WithContext(ctx)
	for range workers {
		group.Go(func() error {
			changed.L.Lock()
			defer changed.L.Unlock()
			for {
				for len(stack) == 0 && busy > 0 {
					changed.Wait()
				}
				if len(stack) == 0 || ctx.Err() != nil {
					return ctx.Err()
				}
				item := stack[len(stack)-1]
				stack = stack[:len(stack)-1]
				busy++
				changed.L.Unlock()
				more, err := do(ctx, item)
				changed.L.Lock()
				stack = append(stack, more...)
				busy--
				changed.Broadcast()
				if err != nil {
					return err
				}
			}
		})
	}
	return group.Wait()
}
