package neighbour;

import java.lang.instrument.ClassFileTransformer;
import java.lang.instrument.Instrumentation;
import java.security.ProtectionDomain;
import org.objectweb.asm.ClassReader;
import org.objectweb.asm.ClassVisitor;
import org.objectweb.asm.ClassWriter;
import org.objectweb.asm.MethodVisitor;
import org.objectweb.asm.Opcodes;

/** Someone else's agent: it adds a field to Target and counts the calls of `work` in it. */
public final class Agent implements ClassFileTransformer, Opcodes {
    private static final String TARGET = "neighbour/Target";
    static Instrumentation instrumentation;

    /** The option says whether it takes part in retransformation. */
    public static void premain(String retransforms, Instrumentation given) {
        instrumentation = given;
        given.addTransformer(new Agent(), Boolean.parseBoolean(retransforms));
    }

    @Override
    public byte[] transform(ClassLoader loader, String name, Class<?> old, ProtectionDomain domain, byte[] bytes) {
        if (!TARGET.equals(name)) return null;
        ClassWriter writer = new ClassWriter(ClassWriter.COMPUTE_MAXS);
        writer.visitField(ACC_STATIC, "calls", "I", null, null);
        new ClassReader(bytes).accept(new ClassVisitor(ASM9, writer) {
            @Override
            public MethodVisitor visitMethod(int access, String method, String type, String generic, String[] thrown) {
                MethodVisitor code = super.visitMethod(access, method, type, generic, thrown);
                if (method.equals("work")) {
                    code.visitFieldInsn(GETSTATIC, TARGET, "calls", "I");
                    code.visitInsn(ICONST_1);
                    code.visitInsn(IADD);
                    code.visitFieldInsn(PUTSTATIC, TARGET, "calls", "I");
                }
                return code;
            }
        }, 0);
        return writer.toByteArray();
    }
}
