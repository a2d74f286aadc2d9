#include "pool.h"

#include <iterator>

namespace streamgauge::caching {

Block* Pool::take_best_fit(std::size_t size) {
  merge_recent();
  const Index& candidates = index_for(size <= largest_small_block);
  const auto best = candidates.lower_bound(size);
  return best == candidates.end() ? nullptr : &split(**best, size);
}

Block& Pool::add(std::list<Segment> fresh, std::size_t size) {
  Segment& segment = fresh.front();
  insert(segment, segment.blocks.end(), segment.buffer.data(), segment.buffer.size());
  segments_.splice(segments_.end(), fresh);
  return split(segment.blocks.front(), size);
}

std::list<Segment> Pool::remove_unused() {
  merge_recent();
  std::list<Segment> unused;
  for (auto next = segments_.begin(); next != segments_.end();) {
    const auto segment = next++;
    if (segment->blocks.size() > 1 || !segment->blocks.front().indexed) continue;
    unindex(segment->blocks.front());
    unused.splice(unused.end(), segments_, segment);
  }
  return unused;
}

void Pool::insert(Segment& segment, std::list<Block>::iterator before, std::byte* data,
                  std::size_t size) {
  const auto place = segment.blocks.insert(before, {data, size, this, &segment});
  place->place = place;
  index(*place);
}

Block& Pool::split(Block& block, std::size_t size) {
  if (block.size > size) {
    insert(*block.segment, std::next(block.place), block.data + size, block.size - size);
  }
  unindex(block);
  block.size = size;
  return block;
}

void Pool::merge_recent() {
  for (Block*& top : recent_) {
    while (top != nullptr) {
      Block& block = *std::exchange(top, top->next_recent);
      auto& blocks = block.segment->blocks;
      const auto absorb = [&](std::list<Block>::iterator neighbour) {
        if (!neighbour->indexed) return;
        unindex(*neighbour);
        block.data = std::min(block.data, neighbour->data);
        block.size += neighbour->size;
        blocks.erase(neighbour);
      };
      if (&block != &blocks.front()) absorb(std::prev(block.place));
      if (&block != &blocks.back()) absorb(std::next(block.place));
      index(block);
    }
  }
}

void Pool::index(Block& block) {
  index_for(block.segment->small).insert(&block);
  block.indexed = true;
}

void Pool::unindex(Block& block) noexcept {
  index_for(block.segment->small).erase(&block);
  block.indexed = false;
}

}  // namespace streamgauge::caching
