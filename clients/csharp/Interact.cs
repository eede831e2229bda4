// Changing, touching and querying the forest. sough.h and docs/interaction.md say what each member means.
using System;
using System.Runtime.InteropServices;

namespace Sough
{
    public enum Shape { Sphere, Capsule, Box }

    public enum HitKind { Nothing, Wood, Leaf, Debris, Ground, Mesh }

    public enum HappeningKind { Broke, Struck, Rested, Cleared, Planted, Removed, Restored = 7, WasReset, Woke }

    public enum PieceState { Falling = 1, Resting, Gone }

    public struct Collider
    {
        public uint Id;
        public Shape Shape;
        public Transform Pose;
        public Vec3 HalfM;
        public float RadiusM, Friction;
    }

    public struct Grab
    {
        public ulong Tree;
        public uint Id, Joint;
        public float Along;
        public Vec3 GoalM;
        public float MostN;
        public uint Unused;
    }

    public struct Force { public uint Id, IsGrab; public Vec3 ForceN, TorqueNM; }

    public struct Ray { public Vec3 OriginM, Direction; public float ReachM; }

    public struct Query
    {
        internal int size;
        public uint Kinds;
        public double Tick;
        public ulong Viewer;
        public float AccuracyM;

        public static Query Default => new Query { Kinds = uint.MaxValue, Tick = double.NaN, AccuracyM = 0.02f };
    }

    public struct Hit
    {
        public ulong Tree, Mesh;
        public HitKind What;
        public uint Joint;
        public int Leaf;
        public float DistanceM;
        public Vec3 PointM, Normal;
        public float AccuracyM;
        public uint Piece;
    }

    public struct Happening
    {
        public ulong Sequence, Tick, Tree, Other, OtherViewer;
        public HappeningKind Kind;
        public uint Joint, Detail;
        public Transform Pose;
        public Vec3 Vector;
        public float Amount;
    }

    public struct Piece { public uint Joint; public PieceState State; public float ShedShare; public Transform Pose; }

    /// <summary>Part of a cut segment, such as a stump. Owner is its piece's index, or -1 if it stands.</summary>
    public struct WoodSpan { public uint Joint; public int Owner; public float From, To; public Transform Pose; }

    public struct LooseLeaf { public uint Serial, Model; public Transform Pose; public float LengthM, WidthM; }

    /// <summary>Each kind of item is in only one kind of event.</summary>
    public static unsafe class EventItems
    {
        static int Count(Event e, EventKind kind, int itemSize) => e.Kind == kind ? (int)e.DataSize / itemSize : 0;

        public static int HitCount(this Event e) => Count(e, EventKind.Reply, sizeof(Hit));
        public static int ForceCount(this Event e) => Count(e, EventKind.Forces, sizeof(Force));
        public static int HappeningCount(this Event e) => Count(e, EventKind.Happenings, sizeof(Happening));
        public static int LightCount(this Event e) => Count(e, EventKind.Reply, sizeof(float));
        public static float GetLight(this Event e, int i) => ((float*)e.Data)[Native.Index(i, e.LightCount())];
        public static int WindCount(this Event e) => Count(e, EventKind.Reply, sizeof(Vec3));
        public static Vec3 GetWind(this Event e, int i) => ((Vec3*)e.Data)[Native.Index(i, e.WindCount())];
        public static Hit GetHit(this Event e, int i) => ((Hit*)e.Data)[Native.Index(i, e.HitCount())];
        public static Force GetForce(this Event e, int i) => ((Force*)e.Data)[Native.Index(i, e.ForceCount())];
        public static Happening GetHappening(this Event e, int i) => ((Happening*)e.Data)[Native.Index(i, e.HappeningCount())];
    }

    /// <summary>Where there is a `count`, it is of the array's first items, so that one array can serve every frame.</summary>
    public sealed unsafe partial class Client
    {
        static IntPtr First(int count, Array items) => (IntPtr)Native.Index(count, (int)Length(items) + 1);

        public static bool LeafIsShed(uint leaf, float shedShare) => Native.sough_leaf_is_shed(leaf, shedShare) != 0;

        public Result Backup(string path, out ulong request) => Native.sough_backup(Handle, Native.Bytes(path), out request);

        /// <summary>From the one after `after`, or with ulong.MaxValue from now.</summary>
        public Result FollowHappenings(ulong after, out ulong request) => Native.sough_follow_happenings(Handle, after, out request);

        public Result Edit(Edit edit, out ulong request, string species = null, Vec3[] positionsM = null, uint[] indices = null)
        {
            fixed (byte* name = species == null ? null : Native.Bytes(species))
            fixed (Vec3* points = positionsM)
            fixed (uint* corners = indices)
            {
                edit.size = sizeof(Edit);
                edit.species = name;
                edit.positionsM = points;
                edit.indices = corners;
                edit.positionCount = Length(positionsM);
                edit.triangleCount = (IntPtr)((int)Length(indices) / 3);
                return Native.sough_edit(Handle, &edit, out request);
            }
        }

        public Result SetColliders(Collider[] colliders, int count)
        {
            fixed (Collider* first = colliders) return Native.sough_set_colliders(Handle, first, First(count, colliders), null);
        }

        /// <summary>With the most force that each can give, which lets it break wood. One with 0 breaks nothing.</summary>
        public Result SetColliders(Collider[] colliders, float[] mostN, int count)
        {
            First(count, mostN);
            fixed (Collider* first = colliders)
            fixed (float* forces = mostN)
                return Native.sough_set_colliders_with_forces(Handle, first, forces, First(count, colliders), null);
        }

        public Result SetGrabs(Grab[] grabs, int count)
        {
            fixed (Grab* first = grabs) return Native.sough_set_grabs(Handle, first, First(count, grabs), null);
        }

        public Result CastRays(Query query, Ray[] rays, int count, out ulong request)
        {
            query.size = sizeof(Query);
            fixed (Ray* first = rays) return Native.sough_cast_rays(Handle, &query, first, First(count, rays), out request);
        }

        public Result RequestLight(Query query, Ray[] rays, int count, out ulong request)
        {
            query.size = sizeof(Query);
            fixed (Ray* first = rays) return Native.sough_request_light(Handle, &query, first, First(count, rays), out request);
        }

        public Result RequestWind(Vec3[] pointsM, int count, out ulong request)
        {
            fixed (Vec3* first = pointsM) return Native.sough_request_wind(Handle, first, First(count, pointsM), out request);
        }

        public Result Overlap(Query query, Vec3 centreM, float radiusM, out ulong request)
        {
            query.size = sizeof(Query);
            return Native.sough_overlap(Handle, &query, &centreM, radiusM, out request);
        }

        /// <summary>This and the next two write as many as fit, and return how many there are.</summary>
        public int GetPieces(ulong tree, double tick, Piece[] pieces)
        {
            fixed (Piece* room = pieces) return (int)Native.sough_get_pieces(Handle, tree, tick, room, Length(pieces));
        }

        public int GetSpans(ulong tree, double tick, WoodSpan[] spans)
        {
            fixed (WoodSpan* room = spans) return (int)Native.sough_get_spans(Handle, tree, tick, room, Length(spans));
        }

        public int ListLooseLeaves(double tick, LooseLeaf[] leaves)
        {
            fixed (LooseLeaf* room = leaves) return (int)Native.sough_list_loose_leaves(Handle, tick, room, Length(leaves));
        }

        public Result GetOwners(ulong tree, int[] owners)
        {
            fixed (int* room = owners) return Native.sough_get_owners(Handle, tree, room, Length(owners));
        }
    }

    static unsafe partial class Native
    {
        [DllImport(Library)] public static extern Result sough_edit(IntPtr client, Edit* edit, out ulong request);
        [DllImport(Library)] public static extern Result sough_backup(IntPtr client, byte[] path, out ulong request);
        [DllImport(Library)] public static extern Result sough_set_colliders(IntPtr client, Collider* colliders, IntPtr count, ulong* request);
        [DllImport(Library)] public static extern Result sough_set_colliders_with_forces(IntPtr client, Collider* colliders, float* mostN, IntPtr count, ulong* request);
        [DllImport(Library)] public static extern Result sough_set_grabs(IntPtr client, Grab* grabs, IntPtr count, ulong* request);
        [DllImport(Library)] public static extern Result sough_cast_rays(IntPtr client, Query* query, Ray* rays, IntPtr count, out ulong request);
        [DllImport(Library)] public static extern Result sough_request_light(IntPtr client, Query* query, Ray* rays, IntPtr count, out ulong request);
        [DllImport(Library)] public static extern Result sough_request_wind(IntPtr client, Vec3* pointsM, IntPtr count, out ulong request);
        [DllImport(Library)] public static extern Result sough_overlap(IntPtr client, Query* query, Vec3* centreM, float radiusM, out ulong request);
        [DllImport(Library)] public static extern Result sough_follow_happenings(IntPtr client, ulong after, out ulong request);
        [DllImport(Library)] public static extern IntPtr sough_get_pieces(IntPtr client, ulong tree, double tick, Piece* pieces, IntPtr capacity);
        [DllImport(Library)] public static extern IntPtr sough_get_spans(IntPtr client, ulong tree, double tick, WoodSpan* spans, IntPtr capacity);
        [DllImport(Library)] public static extern IntPtr sough_list_loose_leaves(IntPtr client, double tick, LooseLeaf* leaves, IntPtr capacity);
        [DllImport(Library)] public static extern Result sough_get_owners(IntPtr client, ulong tree, int* owners, IntPtr capacity);
        [DllImport(Library)] public static extern byte sough_leaf_is_shed(uint leaf, float shedShare);
    }
}
