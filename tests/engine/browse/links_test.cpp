#include "engine/hdf5/objects/children.hpp"
#include "engine/hdf5/values/values.hpp"
#include "tests/engine/browse/browse_fixture.hpp"

#include <sys/resource.h>

namespace h5prism::test {
namespace {

using testing::HasSubstr;

class FewDescriptors {
public:
    FewDescriptors() {
        getrlimit(RLIMIT_NOFILE, &old_);
        const rlimit few{64, old_.rlim_max};
        setrlimit(RLIMIT_NOFILE, &few);
    }
    ~FewDescriptors() { setrlimit(RLIMIT_NOFILE, &old_); }

private:
    rlimit old_{};
};

TEST(NaturalOrder, ComparesRunsOfDigitsAsNumbers) {
    const Texts sorted{
        "",  "1", "a", "B", "b", "g02", "g2", "g2a", "g10", "g99999999999999999999", "g100000000000000000000",
        "g_"};
    for (std::size_t first = 0; first < sorted.size(); ++first) {
        for (std::size_t second = 0; second < sorted.size(); ++second) {
            EXPECT_EQ(hdf5::naturallyBefore(sorted[first], sorted[second]), first < second)
                << sorted[first] << " " << sorted[second];
        }
    }
}

TEST_F(Browse, GroupsListInPagesAndAreSearchedWhole) {
    python(R"(
for name, options in [('a.h5', dict(libver='earliest')), ('b.h5', dict(libver='latest', userblock_size=512, track_order=True))]:
    with h5py.File(name, 'w', **options) as f:
        f['g10/Deep/run_7'], f['g2'], f['g3'] = [[1, 2]], 1.0, np.dtype('u1')
        f['g10/up'] = f['/']
)");
    for (const std::string file : {"a.h5", "b.h5"}) {
        const Listing quick = datasets::list(at(file), {.detailed = false});
        EXPECT_EQ(names(quick), (Texts{"g2", "g3", "g10"}));
        EXPECT_EQ((std::vector{quick.entries[0].kind, quick.entries[1].kind, quick.entries[2].kind}),
                  (std::vector{ObjectKind::Dataset, ObjectKind::Datatype, ObjectKind::Group}));
        const Listing page = datasets::list(at(file), {2, 5});
        EXPECT_EQ(page.total, 3U);
        EXPECT_EQ(page.entries.at(0).childCount, 2U);
        EXPECT_EQ(names(datasets::walk(at(file), true)),
                  (Texts{"/g2", "/g3", "/g10", "/g10/Deep", "/g10/Deep/run_7", "/g10/up"}));

        const auto found = [&](const std::string& pattern) {
            return names(datasets::search(folder / file, {pattern}));
        };
        EXPECT_EQ(found("dee"), Texts{"/g10/Deep"});
        EXPECT_EQ(found("G?"), (Texts{"/g2", "/g3"}));
        EXPECT_EQ(found("deep/*7"), Texts{"/g10/Deep/run_7"});
        const Listing limited = datasets::search(folder / file, {"g", 1});
        EXPECT_EQ(std::pair(limited.entries.size(), limited.total), std::pair(1UL, 3UL));
    }
    const std::stop_source stopped;
    stopped.request_stop();
    EXPECT_TRUE(failsWith(Status::Cancelled, "", [&] {
        return datasets::search(folder / "a.h5", {"g"}, {{}, stopped.get_token()});
    }));
}

TEST_F(Browse, LinksAreLabelledAndFollowedBesideTheFile) {
    make(R"(
os.mkdir('sub')
with h5py.File('sub/b.h5', 'w') as b:
    b['x'], b['back'] = [1, 2], h5py.ExternalLink('../a.h5', '/')
f['external'], f['soft'] = h5py.ExternalLink('sub/b.h5', '/'), h5py.SoftLink('external/x')
f['moved'] = h5py.ExternalLink('/once/elsewhere/a.h5', '/soft')
f['dangling'], f['lost'], f['loop'] = h5py.SoftLink('/no'), h5py.ExternalLink('no.h5', '/x'), h5py.SoftLink('/loop')
os.mkfifo('pipe')
f['pipe'] = h5py.ExternalLink('pipe', '/x')
)");
    EXPECT_EQ(total(at("/soft")), "3");
    EXPECT_EQ(total(at("/moved[1:]")), "2");
    EXPECT_EQ(fact("/soft", "Link to"), folder / "sub/b.h5::/x");
    std::map<std::string, Entry> links;
    for (const Entry& entry : datasets::list(at("/")).entries) links[entry.name] = entry;
    EXPECT_EQ((Texts{links["soft"].target, links["soft"].type, links["lost"].target}),
              (Texts{"external/x", "int64", "no.h5::/x"}));
    EXPECT_EQ(links["lost"].kind, ObjectKind::Link);
    EXPECT_THAT(links["pipe"].problem, HasSubstr("not a regular file"));
    EXPECT_EQ(datasets::list(at("/external")).entries.at(0).cycle, "/");
    EXPECT_TRUE(failsWith(Status::NoSuchName, "to /no dangles", [&] { return cells("/dangling"); }));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "cycle", [&] { return cells("/loop"); }));
}

TEST_F(Browse, OtherFilesAreFoundBesideTheTargetOfASymbolicLink) {
    make(R"(
with h5py.File('b.h5', 'w') as b:
    b['x'] = [1, 2]
layout = h5py.VirtualLayout((2,), 'i8')
layout[:] = h5py.VirtualSource('b.h5', 'x', (2,))
f.create_virtual_dataset('virtual', layout)
f['external'] = h5py.ExternalLink('b.h5', '/x')
os.mkdir('elsewhere')
os.symlink('../a.h5', 'elsewhere/a.h5')
)");
    EXPECT_EQ(total(at("elsewhere/a.h5::/external")), "3");
    EXPECT_EQ(total(at("elsewhere/a.h5::/virtual")), "3");
}

TEST_F(Browse, AThousandLinksAndHundredsOfSourcesNeedFewDescriptors) {
    make(R"(
import shutil
with h5py.File('0.h5', 'w') as first:
    first['x'] = [1, 2]
layout = h5py.VirtualLayout((150, 2), 'i8')
for n in range(1, 1001):
    shutil.copy('0.h5', f'{n}.h5')
    f[f'links/{n}'] = h5py.ExternalLink(f'{n}.h5', '/x')
for n in range(150):
    layout[n] = h5py.VirtualSource(f'{n}.h5', 'x', (2,))
f.create_virtual_dataset('all', layout)
)");
    const FewDescriptors limit;
    EXPECT_EQ(std::ranges::count(datasets::list(at("/links")).entries, "int64", &Entry::type), 1000);
    EXPECT_EQ(total(at("/all")), "450");
}

TEST_F(Browse, AMissingVirtualSourceIsMarkedAndNeverSummedAsFill) {
    make(R"(
with h5py.File('there.h5', 'w') as there:
    there['x'] = [1, 2, 3]
def virtual(name, *parts):
    layout = h5py.VirtualLayout((6,), 'i8')
    for where, file, path, size in parts:
        layout[where] = h5py.VirtualSource(file, path, (size,))
    f.create_virtual_dataset(name, layout, fillvalue=100)
virtual('v', (np.s_[::2], 'there.h5', 'x', 3), (np.s_[1::2], 'gone.h5', 'x', 3))
virtual('outer', (np.s_[:], '.', 'v', 6))
virtual('self', (np.s_[:], '.', 'self', 6))
f['v'].attrs['units'] = 'm'
)");
    EXPECT_EQ(cells("/v"), (Texts{"1", "?", "2", "?", "3", "?"}));
    EXPECT_EQ((Texts{fact("/v", "Source"), fact("/v", "Missing source")}),
              (Texts{folder / "there.h5::x", "gone.h5::x"}));
    EXPECT_EQ(total(at("/v[4::-2]")), "6");
    EXPECT_TRUE(failsWith(Status::MissingSource, "gone.h5", [&] { return total(at("/v[::3]")); }));
    EXPECT_TRUE(failsWith(Status::MissingSource, "gone.h5", [&] { return total(at("/outer")); }));
    EXPECT_TRUE(failsWith(Status::LimitExceeded, "its own source", [&] { return total(at("/self")); }));

    const hdf5::Located held = hdf5::locate(at("/v"));
    static_cast<void>(hdf5::readValues(held, held.selection));
    python("for name in 'gone.h5', 'there.h5':\n    with h5py.File(name, 'w') as f: f['x'] = [10, 20, 30]");
    EXPECT_EQ((Texts{total(at("/v")), total(at("/outer"))}), (Texts{"120", "120"}));
}

TEST_F(Browse, RawStorageOutsideTheFolderIsReadOnlyWhenAllowed) {
    python(R"(
os.mkdir('in')
open('secret', 'wb').write(b'\7\7')
open('in/raw', 'wb').write(b'\1\2')
os.symlink('../secret', 'in/disguised')
with h5py.File('in/a.h5', 'w') as f:
    for name, raw in dict(beside='raw', up='../secret', absolute=os.path.abspath('secret'), link='disguised', lost='no').items():
        f.create_dataset(name, (2,), 'u1', external=[(raw, 0, 2)])
    for name in 'beside', 'absolute':
        layout = h5py.VirtualLayout((2,), 'u1')
        layout[:] = h5py.VirtualSource(f[name])
        f.create_virtual_dataset('virtual_' + name, layout)
)");
    EXPECT_EQ(total(at("in/a.h5::/beside")), "3");
    EXPECT_TRUE(failsWith(Status::NotSupported, "HDF5_EXTFILE_PREFIX",
                          [&] { return total(at("in/a.h5::/virtual_beside")); }));
    EXPECT_TRUE(failsWith(Status::MissingSource, "in/no", [&] { return total(at("in/a.h5::/lost")); }));
    for (const std::string name : {"up", "absolute", "link", "virtual_absolute"}) {
        Source source = at("in/a.h5::/" + name);
        EXPECT_TRUE(failsWith(Status::NotAllowed, Remedy::AllowExternal, [&] { return total(source); }))
            << name;
        EXPECT_TRUE(failsWith(Status::NotAllowed, Remedy::AllowExternal, [&] { return cells(source); }))
            << name;
        source.allowExternal = true;
        EXPECT_EQ(total(source), "14");
    }
}

} // namespace
} // namespace h5prism::test
