#include "apps/checkpoint/fixture.hpp"

namespace orrery::testing {
namespace {

using Volume = Block<int>;
constexpr Volume::Shape volume_shape{12, 9, 10};

int entry_at(std::int64_t i, std::int64_t j, std::int64_t k) {
  return static_cast<int>(i + 100 * j + 10000 * k);
}

/// Calls `use(entry, what it should be)` for the part's own entries.
void for_own_entries(auto view, const std::vector<Cut>& cuts, const auto& use) {
  const auto [x, y, z] = std::tie(cuts[0], cuts[1], cuts[2]);
  for (std::int64_t k = 0; k < z.size; ++k) {
    for (std::int64_t j = 0; j < y.size; ++j) {
      for (std::int64_t i = 0; i < x.size; ++i)
        use(view(x.before + i, y.before + j, z.before + k),
            entry_at(x.offset + i, y.offset + j, z.offset + k));
    }
  }
}

void fill_parts(Runtime& runtime, const std::vector<Part<Volume>>& parts) {
  for (const auto& part : parts) {
    runtime.submit(task(
        "fill",
        [cuts = part.cuts](auto view) {
          for_own_entries(view, cuts, [](int& entry, int value) { entry = value; });
        },
        Out{part}));
  }
}

void expect_filled(Runtime& runtime, const Handle<Volume>& whole) {
  const Part<Volume> all = whole.split(1).front();
  runtime.broadcast(all);
  for_own_entries(*runtime.read(all), all.cuts, [](int entry, int value) { ASSERT_EQ(entry, value); });
}

class CheckpointField : public CheckpointTest {
 protected:
  /// With no split, the whole is saved or restored.
  void save_from(int ranks, const std::optional<Split>& how) {
    run({.ranks = ranks, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const auto whole = runtime.create<Volume>(volume_shape, {.owner = 0});
      if (how) {
        fill_parts(runtime, runtime.scatter(whole, *how));
      } else {
        const std::vector<Cut> cuts{{.size = 12}, {.size = 9}, {.size = 10}};
        runtime.submit(task(
            "fill",
            [cuts](auto view) { for_own_entries(view, cuts, [](int& entry, int value) { entry = value; }); },
            Out{whole}));
      }
      commit(checkpoints, DataSet{}.add("field", whole), "saved");
      if (how) {
        EXPECT_LT(runtime.statistics().peak_host_bytes, Volume::bytes(volume_shape));
      }
    });
  }
  void restore_into(int ranks, const std::optional<Split>& how) {
    run({.ranks = ranks, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const auto whole = runtime.create<Volume>(volume_shape, {.owner = 0});
      const auto parts = how ? runtime.scatter(whole, *how) : std::vector<Part<Volume>>{};
      EXPECT_EQ(restore(checkpoints, DataSet{}.add("field", whole)), "saved");
      if (how) {
        EXPECT_LT(runtime.statistics().peak_host_bytes, Volume::bytes(volume_shape));
      }
      expect_filled(runtime, whole);
    });
  }

  Split pencils{.axes = {{.parts = 2, .halo = 1, .periodic = true}, {.parts = 2, .halo = 1}, {}},
                .corners = false};
  Split slabs{.parts = 3, .axis = 2, .halo = 1};
};

TEST_F(CheckpointField, IsSavedByItsOwnersAndRestoredIntoAnyParts) {
  save_from(4, pencils);
  restore_into(4, pencils);
  restore_into(3, slabs);
  restore_into(1, std::nullopt);
}

TEST_F(CheckpointField, ThatWasSavedWholeIsRestoredIntoParts) {
  save_from(1, std::nullopt);
  restore_into(4, pencils);
}

TEST_F(CheckpointField, OfAnotherShapeIsRefused) {
  save_from(3, slabs);
  run({.ranks = 2, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
    const auto whole = runtime.create<Volume>({12, 10, 9}, {.owner = 0});
    const auto parts = runtime.scatter(whole, slabs);
    EXPECT_THAT(message_of<CheckpointError>([&] { checkpoints.restore(DataSet{}.add("field", whole)); }),
                ::testing::HasSubstr("has another shape"));
  });
}

TEST_F(CheckpointField, MayBeSavedAsItsPartsUnderNamesOfTheirOwn) {
  for (const bool saves : {true, false}) {
    run({.ranks = 3, .cpus = 1}, [&](Runtime& runtime, Checkpoints& checkpoints) {
      const auto whole = runtime.create<Volume>(volume_shape, {.owner = 0});
      const auto parts = runtime.scatter(whole, slabs);
      DataSet data;
      for (const auto& part : parts) data.add(std::to_string(part.cut.offset), part);
      if (saves) fill_parts(runtime, parts);
      saves ? commit(checkpoints, data) : static_cast<void>(checkpoints.restore(data));
      expect_filled(runtime, whole);
    });
  }
}

}  // namespace
}  // namespace orrery::testing
