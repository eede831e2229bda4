/* A scene may have been patched since its edits were stored, which can give its trees and meshes other ids.
 * An edit follows the one that it was made on, by its fingerprints. If that has gone, the edit is kept for
 * when it is back.
 */
#pragma once

#include "sim/rules/state.h"

/* What an edit of a mesh remembers of it. */
tree_fingerprints patch_fingerprints_of_mesh(const world_rules *r, uint64_t mesh_id);

/* The id that a planted tree has in this scene, which is its own unless one of the scene's has taken that. */
uint64_t patch_planted_id(world_rules *r, uint64_t stored_id);

/* Changes a tree's stored id and fingerprints to those that it has now. Returns false if the tree is not in
 * this forest. */
bool patch_follow_tree(world_rules *r, uint64_t *id, tree_fingerprints *fingerprints);

/* Counts and logs an edit of a tree for which that failed. */
void patch_note_missing_tree(world_rules *r, uint64_t id, tree_fingerprints fingerprints);

/* Likewise for a planting whose model the scene lacks. */
void patch_note_missing_model(world_rules *r, uint64_t id);

/* Rewrites the ids in a stored edit that owns its bulk, and keeps aside what has no place in this scene.
 * Returns false if none of it is left. */
bool patch_follow_edit(world_rules *r, edit *e);
