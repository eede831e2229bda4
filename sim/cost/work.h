/* Work is counted in joint-steps, the time that it takes to step one joint once, so that budgets and their
 * tests need no clock. These are what other things take. `./dev bench --only budgets` sets the counts beside
 * times. */
#pragma once

/* What one thread of a slow machine does. */
#define WORK_A_THREAD_SECOND 15e6f

/* Edits. */
#define EDIT_WORK 40.0f
#define LAUNCH_WORK 1000.0f    /* weighing a severed piece, and setting it falling */
#define GUESS_REST_WORK 400.0f /* or giving it a resting place at once */
#define BLOW_WORK 20000.0f     /* waking a whole tree, and stepping it closely for half a second */
#define BLAST_WORK 40000.0f    /* tearing off leaves */
#define FIELD_WORK_A_TREE 8.0f
#define MESH_WORK_A_TRIANGLE 8.0f
#define WORK_A_WAITING_EDIT 0.2f

/* Geometry. */
#define BOUNDS_TEST_WORK 0.1f /* whether two spheres or boxes meet */
#define SHAPE_TEST_WORK 1.0f  /* the nearest points of two shapes, or the ground's height */
#define CONTACT_WORK 4.0f
#define INDEX_WORK_A_BOX 6.0f
#define POSE_WORK_A_JOINT 1.0f
#define TURN_WORK_A_LEAF 1.5f
#define LOOSE_LEAF_WORK 2.0f

/* The wind of one force field over a tree's crown. */
#define FIELD_SAMPLE_WORK 4.0f

/* Viewers. */
#define TILE_WORK 0.5f           /* looking at one that a viewer has, or may be owed */
#define RELEVANCY_PASS_WORK 2.0f /* one pass over a tree in sight */
#define REVIEW_WORK 20.0f        /* making its LOD record, or forecasting its motion */
#define WAKE_WORK 60.0f          /* beginning to stream one */
#define WAKE_WORK_A_JOINT 3.0f
#define SEVER_WORK_A_JOINT 6.0f /* weighing what is left of a damaged tree */
#define WAKE_WORK_A_LEAF 3.0f
#define BLOB_WORK 1.7f /* laying one part of a tree into an occlusion map */
#define USUAL_OCCLUSION_MAP_WORK 25000.0f
#define FRESH_TILE_WORK 1400.0f
#define WORK_A_BYTE 0.02f

/* Requests. */
#define REQUEST_WORK 15.0f
#define REPLAY_WORK_A_JOINT 4.0f /* replaying what a viewer was sent */
