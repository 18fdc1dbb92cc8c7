// SPDX-License-Identifier: MIT
import java.io.BufferedReader;
import java.io.InputStreamReader;
import java.lang.management.ManagementFactory;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;
import java.util.concurrent.*;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicLongArray;
import java.util.concurrent.locks.LockSupport;

/**
 * The workloads of workloads.hpp on the JDK's ThreadPoolExecutor. It reads a workload's name from
 * each input line and answers "value cpu", so one JVM stays warm through the whole comparison.
 */
public final class Jdk {
  private static final int TINY_TASKS = 1_000_000;
  private static final int CAPACITY = 1024;
  private static final com.sun.management.OperatingSystemMXBean SYSTEM =
      (com.sun.management.OperatingSystemMXBean) ManagementFactory.getOperatingSystemMXBean();

  private record Result(double value, double cpu) {}

  /** Counts its finished tasks in the middle of an array, away from any other thread's data. */
  private static final class Worker extends Thread {
    private final AtomicLongArray padded = new AtomicLongArray(33);

    Worker(Runnable body) {
      super(body);
    }

    void count() {
      padded.lazySet(16, padded.getPlain(16) + 1);
    }

    long finished() {
      return padded.get(16);
    }
  }

  private final List<Worker> workers = new CopyOnWriteArrayList<>();
  private final ThreadPoolExecutor pool;

  private Jdk(int core, int max, BlockingQueue<Runnable> queue) {
    pool = new ThreadPoolExecutor(core, max, 60, TimeUnit.SECONDS, queue, this::newWorker, Jdk::block);
    pool.prestartAllCoreThreads();
  }

  private Thread newWorker(Runnable body) {
    Worker worker = new Worker(body);
    workers.add(worker);
    return worker;
  }

  private static void block(Runnable task, ThreadPoolExecutor pool) {
    try {
      pool.getQueue().put(task);
    } catch (InterruptedException interrupted) {
      throw new RejectedExecutionException(interrupted);
    }
  }

  public static void main(String[] args) throws Exception {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in));
    for (String name; (name = input.readLine()) != null; ) {
      Result result = run(name);
      System.gc(); // now, and not beside the next pool
      System.out.println(result.value() + " " + result.cpu());
    }
  }

  private static Result run(String name) throws Exception {
    boolean isTiny = name.matches("(un)?bounded_.x.");
    int size = isTiny ? name.charAt(name.length() - 1) - '0' : name.equals("trickle") ? 2 : 1;
    Jdk jdk = name.equals("cached") ? new Jdk(0, Integer.MAX_VALUE, new SynchronousQueue<>())
        : name.startsWith("bounded") ? new Jdk(size, size, new ArrayBlockingQueue<>(CAPACITY))
        : new Jdk(size, size, new LinkedBlockingQueue<>());
    try {
      if (isTiny) return jdk.throughput(name.charAt(name.length() - 3) - '0', TINY_TASKS);
      return switch (name) {
        case "cached" -> jdk.throughput(1, 100_000);
        case "round_trip" -> roundTrip(() -> jdk.pool.submit(() -> 1).get());
        case "round_trip_spinning" -> roundTrip(jdk::callWithSpinningFlag);
        case "trickle" -> jdk.trickle();
        default -> throw new IllegalArgumentException("no workload is called " + name);
      };
    } finally {
      jdk.pool.shutdown();
      for (Worker worker : jdk.workers) worker.join();
    }
  }

  private void await(long total) {
    while (workers.stream().mapToLong(Worker::finished).sum() < total) LockSupport.parkNanos(50_000);
  }

  private Result throughput(int producers, int tasks) throws Exception {
    Runnable tiny = () -> ((Worker) Thread.currentThread()).count();
    long submitted = 0;
    Result result = null;
    for (int each : new int[] {tasks / producers / 10, tasks / producers}) {
      Semaphore go = new Semaphore(0);
      List<Thread> threads = new ArrayList<>();
      while (threads.size() < producers) {
        threads.add(new Thread(() -> {
          go.acquireUninterruptibly();
          for (int task = 0; task < each; task++) pool.execute(tiny);
        }));
      }
      threads.forEach(Thread::start);
      long cpu = SYSTEM.getProcessCpuTime();
      long start = System.nanoTime();
      go.release(producers);
      for (Thread thread : threads) thread.join();
      double count = (double) each * producers;
      await(submitted += (long) count);
      result = new Result((System.nanoTime() - start) / count, (SYSTEM.getProcessCpuTime() - cpu) / count);
    }
    return result;
  }

  private int callWithSpinningFlag() {
    AtomicInteger answer = new AtomicInteger();
    pool.execute(() -> answer.lazySet(1));
    for (int round = 0; answer.get() == 0; round++) {
      if (round > 1000) Thread.yield();
    }
    return 1;
  }

  private static Result roundTrip(Callable<Integer> call) throws Exception {
    List<Long> samples = new ArrayList<>();
    long cpu = SYSTEM.getProcessCpuTime();
    for (long end = System.nanoTime() + 150_000_000; System.nanoTime() < end; ) {
      long start = System.nanoTime();
      call.call();
      samples.add(System.nanoTime() - start);
    }
    double cpuEach = (double) (SYSTEM.getProcessCpuTime() - cpu) / samples.size();
    samples.sort(null);
    return new Result(samples.get(samples.size() / 2), cpuEach);
  }

  private Result trickle() {
    long[] delays = new long[250];
    long cpu = SYSTEM.getProcessCpuTime();
    for (int task = 0; task < delays.length; task++) {
      LockSupport.parkNanos(1_000_000);
      int index = task;
      long start = System.nanoTime();
      pool.execute(() -> {
        delays[index] = System.nanoTime() - start;
        ((Worker) Thread.currentThread()).count();
      });
    }
    await(delays.length);
    double cpuEach = (double) (SYSTEM.getProcessCpuTime() - cpu) / delays.length;
    Arrays.sort(delays);
    return new Result(delays[delays.length / 2], cpuEach);
  }
}
