#include <optional>

#include "on_device.h"

namespace streamgauge {
namespace {

class Pool : public OnDevice {};
ON_BACKENDS(Pool, "cuda", "host");

TEST_P(Pool, ReusesAnEventOnlyAfterItsLeaseEnds) {
  EventPool pool{device()};
  std::optional first{pool.take()};
  const Event lent = **first;
  const auto second = pool.take();
  EXPECT_NE(*second, lent);
  first.reset();
  EXPECT_EQ(*pool.take(), lent);
  pool.clear();
  EXPECT_NE(*pool.take(), lent);
}

TEST_P(Pool, AWaitOutlastsItsLease) {
  EventPool pool{device()};
  const Stream producer{device()};
  const Stream consumer{device()};
  const Stream idle{device()};
  Log log{device()};
  Gate gate{producer};
  log.mark(producer, 1);
  {
    const auto event = pool.take();
    event->record(producer);
    consumer.wait(*event);
  }
  pool.take()->record(idle);
  log.mark(consumer, 2);
  if (!device().lacks(Capability::settle)) settle(device());
  gate.open();
  consumer.synchronize();
  EXPECT_EQ(log.entries(), (std::vector{1, 2}));
}

TEST_P(Pool, CreatesEventsWithThePoolsOptions) {
  EventPool pool{device(), Timing::on};
  const auto event = pool.take();
  event->record(Stream{device()});
  event->synchronize();
  EXPECT_EQ(elapsed(*event, *event), Duration::zero());
}

}  // namespace
}  // namespace streamgauge
