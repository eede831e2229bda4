// A forest that is simulated in the game's own process. It needs the library sough_core beside sough.
using System;
using System.Diagnostics;
using System.Runtime.InteropServices;

namespace Sough
{
    static unsafe partial class Native
    {
        const string Core = "sough_core"; // loaded only when one of these is first called

#pragma warning disable 649
        public struct ForestDef
        {
            public int size;
            public float budgetS;
            public byte* scene;
            public IntPtr sceneSize;
            public Allocator allocator;
            public IntPtr runJobs, jobsContext, workers;
            public IntPtr nowS, clockContext;
        }
#pragma warning restore 649

        [UnmanagedFunctionPointer(CallingConvention.Cdecl)] public delegate double Clock(IntPtr context);

        [DllImport(Core)] public static extern Result sough_forest_open(ForestDef* def, out IntPtr forest, byte* error);
        [DllImport(Core)] public static extern void sough_forest_close(IntPtr forest);
        [DllImport(Core)] public static extern byte* sough_forest_error(IntPtr forest);
        [DllImport(Core)] public static extern Result sough_forest_advance(IntPtr forest, double elapsedS);
        [DllImport(Core)] public static extern Result sough_forest_set_budget(IntPtr forest, float budgetS);
        [DllImport(Core)] public static extern Result sough_forest_save(IntPtr forest, byte* state, IntPtr capacity, out IntPtr size);
        [DllImport(Core)] public static extern Result sough_forest_load(IntPtr forest, byte* state, IntPtr size);
        [DllImport(Core)] public static extern IntPtr sough_sway_locally();
    }

    /// <summary>Give it to a Client for each camera. One thread at a time may use it and its clients.</summary>
    public sealed unsafe class Forest : IDisposable
    {
        // Unity's IL2CPP looks for an attribute of this name on a method that C calls.
        sealed class MonoPInvokeCallbackAttribute : Attribute
        {
            public MonoPInvokeCallbackAttribute(Type type) { }
        }

        [MonoPInvokeCallback(typeof(Native.Clock))]
        static double NowS(IntPtr context) => (double)Stopwatch.GetTimestamp() / Stopwatch.Frequency;

        static readonly Native.Clock clock = NowS; // kept, so that the pointer to it stays good

        internal static Native.ForestDef Def(float budgetS) => new Native.ForestDef
        {
            size = sizeof(Native.ForestDef), budgetS = budgetS, nowS = Marshal.GetFunctionPointerForDelegate(clock),
        };

        IntPtr handle;

        /// <summary>`baked` is the whole of a file that `sough bake-scene` wrote.</summary>
        public Forest(byte[] baked, float budgetS = 0)
        {
            var error = stackalloc byte[512];
            fixed (byte* scene = baked)
            {
                var def = Def(budgetS);
                def.scene = scene;
                def.sceneSize = Client.Length(baked);
                Result result = Native.sough_forest_open(&def, out handle, error);
                if (result == Result.NoMemory) throw new OutOfMemoryException(Native.Text(error));
                if (result != Result.Ok) throw new ArgumentException(Native.Text(error));
            }
        }

        internal IntPtr Handle => handle != IntPtr.Zero ? handle : throw new ObjectDisposedException(nameof(Forest));

        public void Dispose()
        {
            Native.sough_forest_close(handle);
            handle = IntPtr.Zero;
        }

        public string Error => Native.Text(Native.sough_forest_error(Handle));

        /// <summary>By the game's time: less to slow the forest, and 0 to pause it. Then poll each client.</summary>
        public Result Advance(double elapsedS) => Native.sough_forest_advance(Handle, elapsedS);

        /// <summary>The real time that an Advance should take, or 0 for no limit.</summary>
        public Result SetBudget(float budgetS) => Native.sough_forest_set_budget(Handle, budgetS);

        public byte[] Save()
        {
            Native.sough_forest_save(Handle, null, IntPtr.Zero, out IntPtr size);
            var state = new byte[(int)size];
            fixed (byte* room = state)
                if (Native.sough_forest_save(Handle, room, size, out size) != Result.Ok) throw new OutOfMemoryException(Error);
            return state;
        }

        public Result Load(byte[] state)
        {
            fixed (byte* first = state) return Native.sough_forest_load(Handle, first, Client.Length(state));
        }
    }
}
