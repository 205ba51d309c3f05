#include "engine/hdf5/objects/tree_walk.hpp"

#include <unordered_map>

namespace h5prism::hdf5 {

void walkTree(const Object& top, const std::string& path, const Job& job,
              const std::function<void(const WalkStep&)>& visit,
              const std::function<void(const std::string&, const Error&)>& onDamage) {
    struct Level {
        Object group;
        std::string path;
        std::shared_ptr<const Children> children;
        std::size_t next = 0;
    };
    const std::string none;
    std::unordered_map<std::uint64_t, std::string> firstPaths{{top.address, path}};
    for (std::vector<Level> levels{{top, path, listChildren(top, job)}}; !levels.empty();) {
        job.throwIfStopped();
        Level& level = levels.back();
        if (level.next == level.children->size()) {
            levels.pop_back();
            continue;
        }
        const Child& child = (*level.children)[level.next++];
        const std::string own = joinPath(level.path, child.name);
        const bool isHard = child.link == LinkKind::Hard;
        const bool isNew = isHard && firstPaths.try_emplace(child.address, own).second;
        visit({level.group, child, own, levels.size() - 1,
               isHard && !isNew ? firstPaths[child.address] : none});
        if (!isNew || child.kind != ObjectKind::Group) continue;
        try {
            const Object group = openHardLink(level.group, child.name);
            levels.push_back({group, own, listChildren(group, job)});
        } catch (const Error& error) {
            job.throwIfStopped();
            onDamage(own, error);
        }
    }
}

} // namespace h5prism::hdf5
